# Writes validation.json: the measures of fixed models on new patients, from survival and riskRegression.
#
#     Rscript tests/reference/make_validation.R        from the project's root
#
# Each model is fitted to the odd rows of mgus2 and judged on the even ones. No one is censored at a horizon.
suppressMessages({library(survival); library(riskRegression); library(prodlim)})
mgus <- read.csv("data/mgus2.csv")
mgus <- transform(mgus, time = ifelse(pstat == 1, ptime, futime), status = ifelse(pstat == 1, 1, 2 * death),
                  w = 0.5 + id %% 3 / 2, family = id %/% 8)
mgus <- mgus[!is.na(mgus$mspike), ]
train <- mgus[mgus$id %% 2 == 1, ]
test <- mgus[mgus$id %% 2 == 0, ]
horizons <- c(60.5, 180.5)
with_se <- function(estimate, se) list(estimate = unname(estimate), se = unname(se))

scored <- function(risk, formula, data) {
  score <- Score(list(model = risk), formula, data, times = horizons, cause = 1, summary = "ipa", cens.model = "km")
  brier <- score$Brier$score[score$Brier$score$model == "model", ]
  list(auc = with_se(score$AUC$score$AUC, score$AUC$score$se), brier = with_se(brier$Brier, brier$se),
       ipa = with_se(brier$IPA, NULL))
}
by_horizon <- function(figure) {
  found <- sapply(seq_along(horizons), figure)
  if (is.matrix(found)) with_se(found[1, ], found[2, ]) else with_se(found, NULL)
}
incidence <- function(d, t) summary(survfit(Surv(time, factor(status, 0:2)) ~ 1, d, weights = w), times = t)$pstate[, 2]
benefit <- function(d, risk, t, threshold) {
  observed <- incidence(d[risk > threshold, ], t)
  weighted.mean(risk > threshold, d$w) * (observed - (1 - observed) * threshold / (1 - threshold))
}
spline <- function(risk) {
  x <- log(-log(1 - risk))
  k <- sort(x)[1 + floor(length(x) * c(0.1, 0.5, 0.9))]
  splines::ns(x, knots = k[2], Boundary.knots = k[-2])
}

# Progression, with death as a competing event.
competing <- local({
  d <- transform(test, w = 1)
  fit <- coxph(Surv(time, factor(status, 0:2)) ~ age + mspike, train, id = id, ties = "breslow")
  risk <- t(summary(survfit(fit, d), times = horizons)$pstate[, , 2])
  uncensored <- prodlim(Hist(time, status > 0) ~ 1, d, reverse = TRUE)
  g <- predictSurvIndividual(uncensored, lag = 1)[rank(d$time + 0.1 * (d$status == 0), ties.method = "first")]
  pairwise <- function(h, g) {
    outlasts <- outer(d$time, d$time + 0.1 * (d$status != 1), "<")
    competed <- !outlasts & rep(d$status == 2, each = nrow(d))
    pairs <- (d$status == 1 & d$time <= horizons[h]) * (outlasts / g^2 + competed / outer(g, g))
    higher <- (sign(outer(risk[, h], risk[, h], "-")) + 1) / 2
    estimate <- sum(pairs * higher) / sum(pairs)
    gap <- pairs * (higher - estimate) / sum(pairs)
    c(estimate, sqrt(sum((rowSums(gap) + colSums(gap))^2)))
  }
  c(scored(risk, Hist(time, status) ~ 1, d), list(
    harrell_c = by_horizon(function(h) pairwise(h, g^0)),
    uno_c = by_horizon(function(h) pairwise(h, g)),
    observed_expected = by_horizon(function(h) incidence(d, horizons[h]) / mean(risk[, h])),
    net_benefit = by_horizon(function(h) benefit(d, risk[, h], horizons[h], 0.04)),
    ici = by_horizon(function(h) {
      cut <- data.frame(time = pmin(d$time, horizons[h]), status = d$status * (d$time <= horizons[h]), spline(risk[, h]))
      lingering <- finegray(Surv(time, factor(status, 0:2)) ~ ., cut, etype = 1)
      smooth <- coxph(Surv(fgstart, fgstop, fgstatus) ~ X1 + X2, lingering, weights = fgwt, ties = "breslow")
      mean(abs(1 - drop(summary(survfit(smooth, cut), times = horizons[h])$surv) - risk[, h]))
    })
  ))
})

# Death alone, plainly and then with strata, weights and clusters.
deaths <- function(formula, d, robust = FALSE) {
  d <- transform(d, time = futime, status = death)
  fit <- coxph(formula, transform(train, time = futime, status = death), x = TRUE)
  risk <- predictRisk(fit, d, horizons)
  d$lp <- drop(as.matrix(d[names(coef(fit))]) %*% coef(fit))
  d$part <- if (robust) d$sex else "all"
  d$unit <- if (robust) d$family else d$id
  ranked <- function(timewt) by_horizon(function(h) {
    found <- concordance(Surv(time, status) ~ lp + strata(part), d, weights = w, cluster = unit, reverse = TRUE,
                         ymax = horizons[h], timewt = timewt)
    c(found$concordance, sqrt(found$var))
  })
  c(if (!robust) scored(risk, Surv(time, status) ~ 1, d), list(
    harrell_c = ranked("n"),
    uno_c = ranked("n/G2"),
    observed_expected = by_horizon(function(h) incidence(d, horizons[h]) / weighted.mean(risk[, h], d$w)),
    net_benefit = by_horizon(function(h) benefit(d, risk[, h], horizons[h], 0.4)),
    slope = by_horizon(function(h) {
      refit <- coxph(Surv(time, status & time <= horizons[h]) ~ lp + strata(part), d, weights = w, robust = robust,
                     cluster = if (robust) unit, eps = 1e-12, toler.chol = 1e-14)
      c(coef(refit), sqrt(vcov(refit)))
    })
  ))
}

versions <- sapply(c("base", "survival", "riskRegression"), function(p) as.character(packageVersion(p)), simplify = FALSE)
jsonlite::write_json(list(
  versions = versions, horizons = horizons, competing = competing,
  plain = deaths(Surv(time, status) ~ age + mspike, transform(test, w = 1)),
  awkward = deaths(Surv(time, status) ~ age + mspike + strata(sex), test, robust = TRUE)
), "tests/reference/validation.json", auto_unbox = TRUE, digits = I(11), null = "null")
