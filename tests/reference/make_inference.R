# Writes inference.json. From the project's folder: Rscript tests/reference/make_inference.R
suppressMessages(library(survival))
heart <- transform(read.csv("data/heart.csv"), w = 0.5 + id %% 4 / 2, ward = id %% 17)
veteran <- read.csv("data/veteran.csv")
veteran <- transform(veteran, w = 0.25 + seq_along(time) %% 5 / 2, ward = seq_along(time) %% 23, months = ceiling(time / 30))
mgus <- transform(read.csv("data/mgus2.csv"), w = 1 + id %% 3, ended = ifelse(pstat == 1, ptime, futime))
tight <- coxph.control(eps = 1e-13, toler.chol = 1e-14, iter.max = 50)

# `unit` is what the robust covariance is summed by. The periods are given by the events' own thirds.
case <- function(formula, data, weighted, unit, ties) {
  data$case <- if (weighted) data$w else 1
  data$unit <- if (is.null(unit)) seq_len(nrow(data)) else data[[unit]]
  environment(formula) <- environment()
  fit <- coxph(formula, data = data, weights = case, cluster = unit, ties = ties, control = tight, model = TRUE, x = TRUE)
  y <- fit$y
  stop <- y[, ncol(y) - 1]
  event <- y[, ncol(y)] == 1
  third <- floor(3 * (rank(stop[event]) - 0.5) / sum(event))
  periods <- lapply(0:2, function(k) {
    data$part <- y
    data$part[event, ncol(y)] <- as.numeric(third == k)
    part <- suppressWarnings(coxph(update(formula, part ~ .), data = data, weights = case, cluster = unit, ties = ties))
    list(end = max(stop[event][third == k]), events = sum(third == k), b = unname(coef(part)), se = unname(sqrt(diag(part$var))))
  })
  table <- summary(fit)
  list(b = unname(coef(fit)), V = fit$naive.var, robust = fit$var, concordance = unname(fit$concordance["concordance"]),
       summary = unname(cbind(table$coefficients[, c("z", "Pr(>|z|)")], table$conf.int[, 3:4])),
       km = unname(cox.zph(fit)$table), identity = unname(cox.zph(fit, transform = "identity")$table), periods = periods)
}
cases <- lapply(c(efron = "efron", breslow = "breslow"), function(ties) list(
  weights = case(Surv(months, status) ~ karno + celltype + offset(age / 50), veteran, TRUE, NULL, ties),
  clusters = case(Surv(months, status) ~ karno + trt + strata(celltype), veteran, FALSE, "ward", ties),
  strata = case(Surv(time, status) ~ karno + celltype + age + strata(trt, prior), veteran, TRUE, NULL, ties),
  patients = case(Surv(start, stop, event) ~ age + transplant + offset(year / 10), heart, TRUE, "id", ties),
  everything = case(Surv(start, stop, event) ~ age + transplant + year + strata(surgery), heart, TRUE, "ward", ties),
  progression = case(Surv(ended, pstat == 1) ~ age + sex, mgus, TRUE, NULL, ties),
  death = case(Surv(ended, pstat == 0 & death == 1) ~ age + sex, mgus, TRUE, NULL, ties)
))
jsonlite::write_json(c(list(survival = format(packageVersion("survival"))), cases), "tests/reference/inference.json",
                     digits = I(12), auto_unbox = TRUE)
