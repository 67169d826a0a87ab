#!/usr/bin/env Rscript
# The R peers of run.py, each as a whole process with R's own tolerances.
#
#   Rscript peers.R JOB COHORT.parquet

suppressMessages({ library(survival); library(glmnet) })
args <- commandArgs(trailingOnly = TRUE)
cohort <- as.data.frame(nanoparquet::read_parquet(args[2]))
y <- Surv(cohort$time, cohort$event)
candidates <- setdiff(names(cohort), c("patient_id", "time", "event", "code", "weight", "site"))
design <- function(columns = candidates) as.matrix(cohort[columns])
set.seed(1)
folds <- sample(rep_len(1:5, nrow(cohort)))
cross_validate <- function(x, ...) cv.glmnet(x, y, family = "cox", foldid = folds, weights = cohort[["weight"]], cox.ties = "efron", ...)

invisible(switch(args[1],
  coxph = coxph(y ~ design()),
  robust = {
    model <- reformulate(c(candidates, "strata(site)"), "Surv(time, event)")
    cox.zph(coxph(model, cohort, weights = weight, robust = TRUE, x = TRUE))
  },
  validate = {
    model <- readRDS(args[3])
    cohort$lp <- predict(model, cohort)
    risks <- riskRegression::predictRisk(model, cohort, c(365, 730))
    for (weighting in c("n", "n/G2")) concordance(y ~ cohort$lp, reverse = TRUE, timewt = weighting, ymax = 730)
    coxph(y ~ cohort$lp)
    riskRegression::Score(list(risks), Surv(time, event) ~ 1, cohort[c("time", "event")], times = c(365, 730), summary = "ipa", conservative = TRUE)
  },
  model = saveRDS(coxph(reformulate(head(candidates, 20), "Surv(time, event)"), head(cohort, 20000), x = TRUE, model = TRUE), args[3]),
  coxnet = cross_validate(design(), nlambda = 50, lambda.min.ratio = 1e-3, grouped = FALSE),
  concordance = cross_validate(design(), nlambda = 50, lambda.min.ratio = 1e-3, type.measure = "C"),
  priority = {
    offset <- numeric(nrow(cohort))
    for (block in list(!grepl("^(dx|rx)_", candidates), grepl("^dx_", candidates), grepl("^rx_", candidates))) {
      x <- design(candidates[block])
      offset <- offset + drop(x %*% as.numeric(coef(cross_validate(x, offset = offset), s = "lambda.min")))
    }
  },
  net = glmnet(design(), y, family = "cox", alpha = 0.5, lambda = as.numeric(args[3]), cox.ties = "efron"),
  encoder = glmnet(Matrix::sparse.model.matrix(~ code - 1, cohort), y, family = "cox", lambda = as.numeric(args[3]), cox.ties = "efron"),
  stop("unknown job")
))
