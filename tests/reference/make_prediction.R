# Writes prediction.json. Run from the repository's root: Rscript tests/reference/make_prediction.R
# Each case is coxph's own fit, which lsa_duck's fraction 0 also is, and survfit's curves for a few rows.
library(survival)

rows <- c(1, 20, 50, 100, 137)
predicted <- function(formula, d, ties, horizons, weighted = FALSE) {
  d$w <- if (weighted) 0.5 + seq_len(nrow(d)) %% 4 / 2 else 1
  d$shift <- seq_len(nrow(d)) %% 5 / 8
  environment(formula) <- environment()
  fit <- coxph(formula, d, weights = w, ties = ties, robust = FALSE, eps = 1e-13, toler.chol = 1e-15, model = TRUE)
  curves <- survfit(fit, d[rows, ], se.fit = FALSE)
  list(
    ties = ties, horizons = horizons, coefficients = unname(coef(fit)),
    lp = unname(predict(fit, d[rows, ], type = "lp", reference = "sample")),
    survival = unname(t(summary(curves, times = horizons)$surv)),
    event_times = curves$time[curves$n.event > 0],
    first_curve = unname(curves$surv[curves$n.event > 0, 1])
  )
}

veteran <- read.csv("data/veteran.csv")
heart <- read.csv("data/heart.csv")
plain <- Surv(time, status) ~ karno + log(age) + celltype
shifted <- update(plain, ~ . + offset(shift))
days <- c(0, 1, 30, 90.5, 365, 999)
cases <- list()
for (ties in c("efron", "breslow")) {
  cases[[paste0("veteran_", ties)]] <- predicted(plain, veteran, ties, days)
  cases[[paste0("veteran_weighted_offset_", ties)]] <- predicted(shifted, veteran, ties, days, weighted = TRUE)
  cases[[paste0("heart_", ties)]] <- predicted(Surv(start, stop, event) ~ age * surgery + transplant, heart, ties, days)
}
versions <- list(R = as.character(getRversion()), survival = as.character(packageVersion("survival")))
jsonlite::write_json(c(list(versions = versions, rows = rows), cases), "tests/reference/prediction.json",
                     auto_unbox = TRUE, digits = I(12))
