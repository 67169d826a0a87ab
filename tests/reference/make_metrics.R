# Writes metrics.json. Run from the repository's root: Rscript tests/reference/make_metrics.R
# Rows are dealt to three folds in turn (by patient in heart). Each case's fixed coefficients stand for every
# fold's selected model, so nothing here depends on lsa_duck.
library(survival)

measure <- function(d, beta, ties, horizons) {
  d$lp <- drop(as.matrix(d[names(beta)]) %*% beta) + d$shift
  folds <- lapply(1:3, function(k) {
    train <- d[d$fold != k, ]
    test <- d[d$fold == k, ]
    fixed <- coxph(Surv(entry, time, event) ~ lp, train, weights = w, ties = ties, init = 1, iter.max = 0,
                   robust = FALSE, model = TRUE)
    predicted <- summary(survfit(fixed, test, se.fit = FALSE), times = horizons, extend = TRUE)$surv
    km <- function(rows) {
      summary(survfit(Surv(entry, time, event) ~ 1, rows, weights = w, se.fit = FALSE, robust = FALSE),
              times = horizons, extend = TRUE)$surv
    }
    decile <- rowSums(outer(test$lp, quantile(test$lp, 1:9 / 10, type = 1), ">")) + 1
    by_decile <- function(f) sapply(1:10, function(g) if (any(decile == g)) f(decile == g) else NA * horizons)
    # Censoring's own Kaplan-Meier curve. Events leave its risk set before tied censorings; times are whole.
    censoring <- survfit(Surv(time - event / 2, 1 - event) ~ 1, test, weights = w)
    G <- stepfun(censoring$time, c(1, censoring$surv))
    brier <- function(S, t) {
      loss <- ifelse(test$time > t, (1 - S)^2 / G(t), ifelse(test$event == 1, S^2 / G(test$time - 0.25), 0))
      if (any(test$entry >= 0)) NA else weighted.mean(loss, test$w)
    }
    list(
      concordance = concordance(Surv(entry, time, event) ~ lp, test, weights = w, reverse = TRUE)$concordance,
      slope = unname(coef(coxph(Surv(entry, time, event) ~ lp, test, weights = w, ties = ties, robust = FALSE,
                                eps = 1e-13, toler.chol = 1e-15))),
      brier = sapply(seq_along(horizons), function(h) brier(predicted[h, ], horizons[h])),
      null_brier = mapply(brier, km(test), horizons),
      predicted = by_decile(function(own) 1 - drop(predicted[, own, drop = FALSE] %*% test$w[own]) / sum(test$w[own])),
      observed = by_decile(function(own) 1 - km(test[own, ])),
      events = by_decile(function(own) sapply(horizons, function(t) sum(test$event[own] * (test$time[own] <= t)))),
      at_risk = by_decile(function(own) sapply(horizons, function(t) sum(test$entry[own] <= t & test$time[own] > t)))
    )
  })
  list(beta = as.list(beta), ties = ties, horizons = horizons, folds = folds)
}

dealt <- function(d, patient = seq_len(nrow(d))) transform(d, fold = patient %% 3 + 1, w = 1, shift = 0)
weighted <- function(d) transform(d, w = 0.5 + seq_len(nrow(d)) %% 4 / 2)
lung <- dealt(transform(read.csv("data/lung.csv"), entry = -1, event = status - 1))
flchain <- dealt(transform(read.csv("data/flchain.csv"), entry = -1, time = futime, event = death))
heart <- read.csv("data/heart.csv")
heart <- dealt(transform(heart, entry = start, time = stop), heart$id)

# These coefficients are exact in binary, so that equal predictors are equal in any order of addition.
small <- c(age = 1 / 64, sex = -1 / 2)
transplant <- c(age = 1 / 32, surgery = -5 / 8, transplant = 1 / 16)
cases <- list(
  lung = measure(lung, small, "efron", c(180, 363)),
  lung_tied = measure(lung, c(sex = -1 / 2), "breslow", c(180, 363)),
  lung_weighted_offset = measure(transform(weighted(lung), shift = seq_along(age) %% 5 / 8), small, "efron", c(180, 363)),
  flchain = measure(flchain, c(age = 7 / 64, mgus = 1 / 8), "efron", c(365, 3650)),
  heart = measure(heart, transplant, "efron", c(30, 180)),
  heart_weighted = measure(weighted(heart), transplant, "breslow", c(30, 180))
)
versions <- list(R = as.character(getRversion()), survival = as.character(packageVersion("survival")))
jsonlite::write_json(c(list(versions = versions), cases), "tests/reference/metrics.json",
                     auto_unbox = TRUE, digits = I(13), na = "null")
