# Writes incidence.json: survival by stratum, and cumulative incidence with a competing event, from survfit.
# Run from the project's root: Rscript tests/reference/make_incidence.R
library(survival)

data <- read.csv("data/mgus2.csv")
data <- data[complete.cases(data[c("age", "hgb", "mspike")]), ]
row <- seq_len(nrow(data))
data$time <- ifelse(data$pstat == 1, data$ptime, data$futime)
data$status <- ifelse(data$pstat == 1, 1, 2 * data$death)
data$state <- factor(data$status, 0:2, c("censored", "progression", "death"))
data$w <- 0.5 + row %% 4 / 2
data$shift <- row %% 5 / 8
data$entry <- pmin(row %% 7 * 3, data$time - 1)
rows <- c(1, 2, 3, 50, 444, 901, 1200)
horizons <- c(0.5, 12, 60, 120.5, 240)
control <- coxph.control(eps = 1e-13, toler.chol = 1e-14, iter.max = 50)

models <- list(
  plain = "Surv(time, state) ~ age + hgb + mspike",
  weighted_offset = "Surv(time, state) ~ age + hgb + mspike + offset(shift)",
  stratified = "Surv(time, state) ~ age + hgb + mspike + strata(sex)",
  weighted_stratified_late = "Surv(entry, time, state) ~ age + hgb + mspike + strata(sex)",
  weighted_stratified_single = "Surv(time, status > 0) ~ age + hgb + mspike + offset(shift) + strata(sex)"
)

one_patient <- function(fit, patient) {
  curve <- survfit(fit, newdata = patient, se.fit = FALSE)
  at <- summary(curve, times = horizons, extend = TRUE)
  own <- if (length(at$time) > length(horizons)) grepl(patient$sex, at$strata) else TRUE
  if (is.null(at$pstate)) return(cbind(at$surv, 1 - at$surv)[own, ])
  matrix(at$pstate, ncol = 3)[own, 1:2]
}

cases <- list(rows = rows, horizons = horizons, survival_version = as.character(packageVersion("survival")))
for (name in names(models)) for (ties in c("efron", "breslow")) {
  data$weight <- if (grepl("weighted", name)) data$w else 1
  fit <- coxph(as.formula(models[[name]]), data, id = id, weights = weight, ties = ties, control = control, model = TRUE)
  states <- lapply(rows, function(i) one_patient(fit, data[i, ]))
  cases[[paste(name, ties, sep = "_")]] <- list(
    coefficients = unname(coef(fit)),
    survival = t(sapply(states, function(state) state[, 1])),
    incidence = t(sapply(states, function(state) state[, 2]))
  )
}
writeLines(jsonlite::toJSON(cases, digits = I(15), auto_unbox = TRUE), "tests/reference/incidence.json")
