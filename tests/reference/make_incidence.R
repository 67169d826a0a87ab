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

# survfit for a multi-state coxph (survival 3.8.12) has two faults. It leaves an offset out of the risk sets. And under
# Efron's ties its denominators exceed the risk set, so that its hazards fall below Breslow's. So each cause's hazard
# comes from survfit for its own coxph, and the states follow by the matrix exponential that the multi-state one uses.
# Where neither fault applies, the multi-state survfit itself is stored, and must agree.
models <- list(
  plain = "Surv(time, %s) ~ age + hgb + mspike",
  weighted_offset = "Surv(time, %s) ~ age + hgb + mspike + offset(shift)",
  weighted_stratified_late = "Surv(entry, time, %s) ~ age + hgb + mspike + strata(sex)",
  weighted_offset_stratified_single = "Surv(time, %s) ~ age + hgb + mspike + offset(shift) + strata(sex)"
)

curve_at <- function(fit, patient, times, what) {
  at <- summary(survfit(fit, newdata = patient, se.fit = FALSE), times = times, extend = TRUE)
  own <- if (length(at$time) > length(times)) grepl(patient$sex, at$strata) else TRUE
  matrix(at[[what]], nrow = length(at$time))[own, , drop = FALSE]
}

from_causes <- function(fits, patient) {
  times <- sort(unique(c(data$time, horizons)))
  steps <- sapply(fits, function(fit) diff(c(0, curve_at(fit, patient, times, "cumhaz"))))
  state <- c(1, numeric(length(fits)))
  states <- t(apply(steps, 1, function(step) {
    rates <- rbind(c(-sum(step), step), matrix(0, length(fits), length(state)))
    if (any(step > 0)) state <<- drop(state %*% survival:::survexpm(rates))
    state
  }))
  states[match(horizons, times), ]
}

cases <- list(rows = rows, horizons = horizons, survival_version = as.character(packageVersion("survival")))
for (name in names(models)) for (ties in c("efron", "breslow")) {
  data$weight <- if (grepl("weighted", name)) data$w else 1
  fit_to <- function(event) {
    formula <- as.formula(sprintf(models[[name]], event))
    coxph(formula, data, id = id, weights = weight, ties = ties, control = control, model = TRUE)
  }
  fits <- lapply(if (grepl("single", name)) "status > 0" else c("status == 1", "status == 2"), fit_to)
  states <- lapply(rows, function(i) from_causes(fits, data[i, ]))
  if (ties == "breslow" && !grepl("offset", name)) {
    joint <- fit_to("state")
    direct <- lapply(rows, function(i) curve_at(joint, data[i, ], horizons, "pstate"))
    stopifnot(max(abs(unlist(direct) - unlist(states))) < 1e-10)
    states <- direct
  }
  cases[[paste(name, ties, sep = "_")]] <- list(
    coefficients = unname(unlist(lapply(fits, coef))),
    survival = t(sapply(states, function(state) state[, 1])),
    incidence = t(sapply(states, function(state) state[, 2]))
  )
}
writeLines(jsonlite::toJSON(cases, digits = I(15), auto_unbox = TRUE), "tests/reference/incidence.json")
