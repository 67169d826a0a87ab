# Writes lsa_*.json.gz and fits.json. From the project's folder:
#   python tests/reference/cohorts.py FOLDER && Rscript tests/reference/make_fits.R FOLDER
suppressMessages({ library(survival); library(glmnet) })
folder <- commandArgs(trailingOnly = TRUE)[1]
here <- "tests/reference"
methods <- c(efron = "efron", breslow = "breslow")

# Adaptive LSA, by the reference recipe.
runs <- rbind(expand.grid(file = list.files(folder, "csv$"), flag = c("efron", "breslow"), stringsAsFactors = FALSE),
              c("awkward.csv", "no-standardize"))
for (i in seq_len(nrow(runs))) {
  out <- file.path(here, sprintf("lsa_%s_%s.json", sub(".csv", "", runs$file[i]), runs$flag[i]))
  system2(file.path(R.home("bin"), "Rscript"), c("benchmarks/adaptive_lsa.R", file.path(folder, runs$file[i]), out, paste0("--", runs$flag[i])))
  system2("gzip", c("-fn", out))
}

heart <- read.csv("data/heart.csv")
heart$w <- 0.5 + heart$id %% 4 / 2
veteran <- read.csv("data/veteran.csv")
veteran$w <- 0.25 + seq_len(nrow(veteran)) %% 5 / 2
tight <- coxph.control(eps = 1e-13, toler.chol = 1e-14, iter.max = 50)

cox <- function(formula, data, weighted, ties) {
  data$case <- if (weighted) data$w else 1
  fit <- coxph(formula, data = data, weights = case, ties = ties, robust = FALSE, control = tight)
  list(b = unname(coef(fit)), V = unname(vcov(fit)), loglik = fit$loglik[2])
}
coxph_fits <- lapply(methods, function(ties) list(
  heart = cox(Surv(start, stop, event) ~ age * transplant + year + surgery, heart, FALSE, ties),
  heart_weighted = cox(Surv(start, stop, event) ~ age + transplant + offset(year / 10), heart, TRUE, ties),
  veteran_weighted = cox(Surv(time, status) ~ karno + celltype + offset(age / 50), veteran, TRUE, ties),
  veteran_formula = cox(Surv(time, status) ~ factor(trt) * celltype + log(karno) + I(age^2) + sqrt(diagtime), veteran, FALSE, ties),
  veteran_nested = cox(Surv(time, status) ~ celltype + celltype:karno, veteran, FALSE, ties)
))

exactly <- list(thresh = 1e-20, maxit = 1e8, epsnr = 1e-14, mxitnr = 1000, fdev = 0)
lambdas <- c(0.2, 0.08, 0.03, 0.01, 0.002)
net <- function(x, y, ties, ...) {
  unname(t(as.matrix(glmnet(as.matrix(x), y, family = "cox", lambda = lambdas, cox.ties = ties, control = exactly, ...)$beta)))
}
x_veteran <- veteran[c("trt", "karno", "diagtime", "age", "prior")]
x_heart <- heart[c("age", "year", "surgery", "transplant")]
y_veteran <- Surv(veteran$time, veteran$status)
y_heart <- Surv(heart$start, heart$stop, heart$event)
glmnet_paths <- lapply(methods, function(ties) lapply(c("1" = 1, "0.5" = 0.5, "0" = 0), function(alpha) list(
  plain = net(x_veteran, y_veteran, ties, alpha = alpha),
  weighted = net(x_veteran, y_veteran, ties, alpha = alpha, weights = veteran$w),
  forced = net(x_veteran, y_veteran, ties, alpha = alpha, penalty.factor = c(0, 1, 2, 1, 1)),
  start_stop = net(x_heart, y_heart, ties, alpha = alpha, weights = heart$w)
)))

# The priority lasso's steps by cv.glmnet: every fold shares the offset of the earlier blocks' full fits.
claims <- read.csv(file.path(folder, "claims.csv"))
claims$w <- 0.5 + claims$patient_id %% 4 / 2
grid <- 0.05 * 0.6^(0:9)
blocks <- list(c("age", "visits"), paste0("dx", 0:8), paste0("dx", 9:17))
priority <- function(weights, grouped, rule) {
  offset <- numeric(nrow(claims))
  lapply(blocks, function(block) {
    x <- as.matrix(claims[block])
    fit <- cv.glmnet(x, Surv(claims$time, claims$event), family = "cox", offset = offset, weights = weights, foldid = claims$fold,
                     lambda = grid, grouped = grouped, cox.ties = "breslow", control = exactly)
    b <- as.numeric(coef(fit, s = fit[[rule]]))
    offset <<- offset + drop(x %*% b)
    list(cvm = fit$cvm, cvsd = fit$cvsd, lambda = fit[[rule]], b = b)
  })
}
ones <- rep(1, nrow(claims))

jsonlite::write_json(list(
  versions = lapply(c(survival = "survival", glmnet = "glmnet"), function(p) format(packageVersion(p))),
  coxph = coxph_fits, lambdas = lambdas, glmnet = glmnet_paths, grid = grid,
  priority = list(plain = priority(ones, TRUE, "lambda.min"), weighted = priority(claims$w, TRUE, "lambda.1se"),
                  ungrouped = priority(ones, FALSE, "lambda.min"))
), file.path(here, "fits.json"), digits = I(15), auto_unbox = TRUE)
