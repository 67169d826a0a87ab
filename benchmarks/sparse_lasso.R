#!/usr/bin/env Rscript
# The peer of the codes suite: glmnet's cross-validated Cox lasso on a sparse matrix, with age and sex forced in.
#
#   Rscript sparse_lasso.R FOLDER OUT.json        make_codes.py writes the folder

suppressMessages(library(glmnet))
args <- commandArgs(trailingOnly = TRUE)
read <- function(name) nanoparquet::read_parquet(file.path(args[1], paste0(name, ".parquet")))
cohort <- read("cohort")

# The codes that at least 0.1% of the patients have.
common_codes <- function(entries) {
  known <- sort(unique(entries$code))
  all <- Matrix::sparseMatrix(
    i = match(entries$patient_id, cohort$patient_id), j = match(entries$code, known), x = entries$value,
    dims = c(nrow(cohort), length(known)), dimnames = list(NULL, trimws(format(known, scientific = FALSE)))
  )
  all[, diff(all@p) >= nrow(cohort) / 1000]
}
forced <- c("age", "female")
x <- cbind(as.matrix(cohort[forced]), common_codes(read("codes")))

cv <- cv.glmnet(
  x, survival::Surv(cohort$time, cohort$event), family = "cox", cox.ties = "breslow",
  penalty.factor = as.numeric(!colnames(x) %in% forced), nlambda = 30, lambda.min.ratio = 0.005,
  foldid = 1 + cohort$patient_id %% 5
)
beta <- coef(cv, s = "lambda.min")[, 1]
answer <- list(
  candidates = ncol(x), penalizers = cv$lambda, deviance = cv$cvm, nonzero = unname(cv$nzero),
  best = cv$lambda.min, coefficients = as.list(beta[beta != 0])
)
jsonlite::write_json(answer, args[2], auto_unbox = TRUE, digits = NA)
