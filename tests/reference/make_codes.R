# Writes codes.json. From the project's folder, after `python tests/reference/cohorts.py DIR`:
#     Rscript tests/reference/make_codes.R DIR
suppressMessages({ library(survival); library(glmnet) })
folder <- commandArgs(trailingOnly = TRUE)[1]
cohort <- read.csv(file.path(folder, "coded.csv"))
codes <- as.matrix(read.csv(file.path(folder, "codes.csv")))
lambdas <- c(0.06, 0.03, 0.02)
exactly <- list(thresh = 1e-18, maxit = 1e8, epsnr = 1e-13, mxitnr = 1000, fdev = 0)

# The rare codes and the copies are set aside by the fitted rows alone.
fitted <- function(rows, ties, alpha = 1, weights = rep(1, nrow(cohort)), strata = NULL) {
  x <- codes[rows, ]
  x <- x[, colMeans(x != 0) >= 0.01]
  x <- cbind(age = cohort$age[rows], female = cohort$female[rows], x[, !duplicated(t(x))])
  y <- Surv(cohort$time[rows], cohort$event[rows])
  if (!is.null(strata)) y <- stratifySurv(y, strata[rows])
  fit <- glmnet(x, y, family = "cox", cox.ties = ties, alpha = alpha, weights = weights[rows], lambda = lambdas,
                penalty.factor = c(0, 0, rep(1, ncol(x) - 2)), control = exactly)
  list(columns = ncol(x), path = lapply(seq_along(lambdas), function(j) as.list(Filter(function(b) b != 0, fit$beta[, j]))))
}
both <- function(...) list(all = fitted(cohort$fold > 0, ...), without_1 = fitted(cohort$fold != 1, ...))
jsonlite::write_json(list(
  versions = list(glmnet = as.character(packageVersion("glmnet"))),
  lambdas = lambdas,
  efron = both("efron"),
  weighted_strata = both("breslow", alpha = 0.7, weights = cohort$weight, strata = cohort$site)
), "tests/reference/codes.json", auto_unbox = TRUE, digits = 10)
