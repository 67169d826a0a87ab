# Writes strata.json. From the project's folder: Rscript tests/reference/make_strata.R
suppressMessages({ library(survival); library(glmnet) })

# tests/kernel/test_strata.py adds the same columns. Site 9 has no events, and site 8 lies in the first fold alone.
veteran <- read.csv("data/veteran.csv")
row <- seq_len(nrow(veteran))
veteran <- transform(veteran, start = 0, stop = ceiling(time / 10), event = status, w = 0.25 + row %% 5 / 2, fold = 1 + row %% 3,
                     site = ifelse(status == 0 & row < 70, 9, ifelse(row %% 12 == 0, 8, row %% 4)), a = karno, b = diagtime, shift = age / 50)
heart <- transform(read.csv("data/heart.csv"), w = 0.5 + id %% 4 / 2, fold = 1 + id %% 3, site = id %% 4, a = age, b = transplant, shift = year / 10)
cohorts <- list(plain = transform(veteran, w = 1, shift = 0), weighted = veteran, start_stop = heart)

tight <- coxph.control(eps = 1e-13, toler.chol = 1e-14, iter.max = 50)
exactly <- list(thresh = 1e-20, maxit = 1e8, epsnr = 1e-14, mxitnr = 1000, fdev = 0)
lambdas <- c(0.15, 0.05, 0.01)

results <- function(data, ties) {
  y <- if (any(data$start > 0)) Surv(data$start, data$stop, data$event) else Surv(data$stop, data$event)
  fit <- coxph(y ~ a + b + offset(shift) + strata(site), data, weights = w, ties = ties, robust = FALSE, control = tight)
  sites <- sort(unique(data$site))
  curves <- survfit(fit, newdata = data.frame(a = 0, b = 0, shift = 0, site = sites), se.fit = FALSE)
  steps <- curves$n.event > 0
  x <- as.matrix(data[c("a", "b")])
  path <- function(rows) as.matrix(glmnet(x[rows, ], stratifySurv(y[rows], data$site[rows]), family = "cox", weights = data$w[rows],
                                          offset = data$shift[rows], lambda = lambdas, cox.ties = ties, control = exactly)$beta)
  deviance <- function(beta, rows) coxnet.deviance(x[rows, ] %*% beta + data$shift[rows], stratifySurv(y[rows], data$site[rows]),
                                                   weights = data$w[rows], std.weights = FALSE, cox.ties = ties)
  everyone <- rep(TRUE, nrow(data))
  grouped <- function(k) apply(path(data$fold != k), 2, function(beta)
    (deviance(beta, everyone) - deviance(beta, data$fold != k)) / sum(data$w[data$fold == k]))
  list(b = unname(coef(fit)), V = unname(vcov(fit)), loglik = fit$loglik[2], concordance = concordance(fit)$concordance,
       site = as.character(rep(sites, curves$strata))[steps], times = curves$time[steps], hazard = curves$cumhaz[steps],
       path = unname(t(path(everyone))), grouped_deviance = unname(t(sapply(1:3, grouped))))
}

jsonlite::write_json(c(
  list(versions = lapply(c(survival = "survival", glmnet = "glmnet"), function(p) format(packageVersion(p))), lambdas = lambdas),
  lapply(c(efron = "efron", breslow = "breslow"), function(ties) lapply(cohorts, results, ties))
), "tests/reference/strata.json", digits = I(15), auto_unbox = TRUE)
