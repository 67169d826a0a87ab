#!/usr/bin/env Rscript
# Repeats an lsa_duck run with survival and glmnet, and compares the two.
#
#   Rscript repeat_in_r.R [FOLDER]        FOLDER defaults to the one that holds this script
#
# Needs survival, glmnet 5.0 or later, and jsonlite. Prints "agrees" and exits with 0, or "differs" and 1.
#
#   analysis_rows.csv    the analysed rows with their folds, before any learned preprocessing. Follow-up
#                        already ends at any censoring time, and the rows of a hold-out are absent.
#                        It holds PATIENT ROWS, as folds.csv does: both must stay in the data enclave.
#   analysis_plan.json   the settings, the terms, and the name and levels of each column v0, v1, ...
#   results.json         lsa_duck's answer, which is read only after R has found its own

suppressPackageStartupMessages({
  library(survival)
  library(glmnet)
})

TOLERANCE <- c(
  preprocessing = 1e-8, # each column's mean and SD, in SDs
  b = 1e-6,             # in standard errors
  V = 1e-5,             # relative to the product of the two standard errors
  robust_V = 1e-5,      # likewise; with weights or clusters
  lambda_max = 1e-4,    # relative
  loss = 1e-7,
  choice = 1e-9,        # between R's mean losses at the two chosen fractions
  coefficients = 1e-4,  # in standard errors
  selected = 0          # terms that only one of the two selects
)

script <- gsub("~+~", " ", sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE)), fixed = TRUE)
folder <- c(commandArgs(trailingOnly = TRUE), dirname(script), ".")[1]
read_json <- function(name) {
  jsonlite::read_json(file.path(folder, name), simplifyVector = TRUE, simplifyDataFrame = FALSE)
}

plan <- jsonlite::read_json(file.path(folder, "analysis_plan.json"))
products <- lapply(plan$terms, unlist)
files <- file.path(folder, "analysis_rows.csv")
if (dir.exists(files)) files <- list.files(files, "^part-.*csv$", full.names = TRUE) # as Spark writes it
# Ids are read as text, or 007 and 7 would be one patient, as would two long numbers.
ids <- intersect(c("id", "cluster"), names(read.csv(files[1], nrows = 1)))
rows <- do.call(rbind, lapply(files, read.csv, colClasses = setNames(rep("character", length(ids)), ids),
                              na.strings = ""))
weight <- if ("weight" %in% names(rows)) rows$weight else rep(1, nrow(rows))
shift <- if ("shift" %in% names(rows)) rows$shift else rep(0, nrow(rows))
stratum <- if ("stratum" %in% names(rows)) rows$stratum else rep(0, nrow(rows))
cluster_id <- if ("cluster" %in% names(rows)) rows$cluster else if ("weight" %in% names(rows)) rows$id
# `is_event` and `outcome` are set at the end, for each cause in turn.
# The times are already rounded to ten digits, so survival's own merging of near ties is off.
control <- coxph.control(timefix = FALSE, eps = 1e-13, toler.chol = 1e-14, iter.max = 100)

# Preprocessing: learned from the rows in `train`, applied to every row ---------------------------------

# A spline's columns after its linear one, in Harrell's basis. Knots that are not fixed are his quantiles of the known
# values, held within the winsorising limits. Those that coincide count once, and fewer than three give no bend.
spline_columns <- function(variable, values, known, limits) {
  knots <- unlist(variable$knots)
  if (length(knots) == 1) {
    edge <- if (knots == 3) 0.1 else if (knots < 7) 0.05 else 0.025
    knots <- pmin(pmax(quantile(known, seq(edge, 1 - edge, length.out = knots), names = FALSE), limits[1]), limits[2])
    knots <- knots[diff(c(-Inf, knots)) > 1e-12 * abs(knots)]
  }
  k <- length(knots)
  cube <- function(j) pmax(values - knots[j], 0)^3
  bends <- seq_len(max(k - 2, 0))
  setNames(lapply(bends, function(j) {
    tails <- cube(k) * (knots[k - 1] - knots[j]) - cube(k - 1) * (knots[k] - knots[j])
    (cube(j) + tails / (knots[k] - knots[k - 1])) / (knots[k] - knots[1])^2
  }), sprintf("%s%s", variable$name, strrep("'", bends)))
}

# Each variable gives `columns` and, if R takes it for a factor, the column of its `reference` level.
number_parts <- function(variable, train) {
  values <- as.numeric(rows[[variable$column]])
  known <- values[train & !is.na(values)]
  if (!length(known)) known <- 0
  if (anyNA(values)) {
    values[is.na(values)] <- switch(variable$missing, median = median(known), mean = mean(known), zero = 0)
  }
  limits <- c(-Inf, Inf)
  if (variable$kind == "number" && variable$winsorize > 0) {
    limits <- quantile(known, c(variable$winsorize, 1 - variable$winsorize), names = FALSE)
    values <- pmin(pmax(values, limits[1]), limits[2])
  }
  list(columns = c(setNames(list(values), variable$name), spline_columns(variable, values, known, limits)),
       reference = if (variable$logical) setNames(list(1 - values), paste0(variable$name, "[FALSE]")))
}

# A level with too few training events is pooled. The pool has a column if it has enough events itself;
# otherwise it joins the reference, which is the first level that is kept. If the factor is only implied,
# that level must also have an event.
level_parts <- function(variable, train) {
  code <- rows[[variable$column]]
  seen <- sort(unique(code[train]))
  events <- tabulate(code[train & is_event], length(variable$levels))
  kept <- seen[events[seen] >= variable$pool_below]
  if (!length(kept)) return(list(columns = list()))
  if (variable$implied) kept <- union(head(kept[events[kept] > 0], 1), kept)
  columns <- lapply(kept, function(level) as.numeric(code == level))
  names(columns) <- sprintf("%s[%s]", variable$name, as.character(unlist(variable$levels)[kept]))
  pooled <- setdiff(seen, kept)
  if (length(pooled) && sum(events[pooled]) >= variable$pool_below) {
    columns[[paste0(variable$name, "[(other)]")]] <- as.numeric(!code %in% kept)
  }
  list(columns = columns[-1], first_level = columns[[1]],
       reference = setNames(list(1 - Reduce(`+`, columns[-1], 0 * code)), names(columns)[1]))
}

# R's own rule for which variables of an interaction keep their reference level: a 2 in this matrix.
labels <- vapply(products, function(product) paste0("x", product, collapse = ":"), "")
coding <- attr(terms(reformulate(labels), keep.order = TRUE), "factors")

product_columns <- function(i, parts) {
  margins <- lapply(products[[i]], function(index) {
    c(if (coding[paste0("x", index), i] == 2) parts[[index]]$reference, parts[[index]]$columns)
  })
  Reduce(function(left, right) {
    i <- rep(seq_along(left), times = length(right))
    j <- rep(seq_along(right), each = length(left))
    setNames(Map(`*`, left[i], right[j]), paste(names(left)[i], names(right)[j], sep = ":"))
  }, margins)
}

# The columns that earlier ones add up to in any data, and so also in random numbers. coxph would give them NA.
aliased <- function(parts, count) {
  set.seed(1)
  random <- lapply(parts, function(part) {
    part$columns[] <- lapply(part$columns, function(column) rnorm(2 * count + 10))
    if (length(part$reference)) part$reference[[1]] <- 1 - Reduce(`+`, part$columns, numeric(2 * count + 10))
    part
  })
  columns <- do.call(c, lapply(seq_along(products), product_columns, random))
  decomposed <- qr(cbind(1, do.call(cbind, columns)), tol = 1e-9)
  names(columns)[decomposed$pivot[-seq_len(decomposed$rank)] - 1]
}

# Every column of the formula, with the variable that it is a main effect of, or 0, and the whole term that it is
# part of, or 0. A forced column counts as named. The flag for a number's missing values is implied, and stands alone.
candidates <- function(parts) {
  by_product <- lapply(seq_along(products), product_columns, parts)
  left_out <- if (any(coding == 2)) aliased(parts, sum(lengths(by_product)))
  do.call(c, Map(function(term, product, forced, columns) {
    variables <- plan$variables[product]
    whole <- vapply(variables, function(v) !is.null(v$knots) || (plan$whole_factors && v$kind == "factor"), TRUE)
    about <- list(main = if (length(product) == 1) product else 0, variables = product,
                  forced = forced, whole = if (any(whole) && !forced) term else 0,
                  flag = all(vapply(variables, function(variable) variable$kind != "number", TRUE)),
                  implied = !forced && any(vapply(variables, function(variable) variable$implied, TRUE)))
    listed <- lapply(columns[!names(columns) %in% left_out], function(values) c(list(values = values), about))
    absent <- is.na(rows[[variables[[1]]$column]])
    if (about$main && isTRUE(variables[[1]]$missing_indicator) && any(absent)) {
      indicator <- list(values = as.numeric(absent), main = product, variables = product, forced = forced, whole = 0,
                        flag = TRUE, implied = TRUE)
      listed[[paste0(variables[[1]]$name, "[(missing)]")]] <- indicator
    }
    listed
  }, seq_along(products), products, plan$forced, by_product))
}

# A flag needs min_events on each side. An implied column must vary within some stratum, without all the events at
# one of its ends.
estimable <- function(column, train) {
  if (column$forced && !column$implied) return(TRUE)
  at_events <- column$values[train & is_event]
  x <- column$values[train]
  ends <- range(x)
  absorbed <- all(x == x[match(stratum[train], stratum[train])])
  too_few <- column$flag && min(sum(at_events == 1), sum(at_events != 1)) < plan$min_events
  !too_few && !(column$implied && (absorbed || all(at_events == ends[1]) || all(at_events == ends[2])))
}

# An implied column goes if it is x or 1 - x of a named or earlier column, or of a factor's first level.
without_copies <- function(columns, parts, train) {
  ranked <- columns[order(vapply(columns, `[[`, TRUE, "implied"))]
  is_wide_factor <- function(i) i && length(parts[[i]]$first_level) && length(parts[[i]]$columns) > 1
  factors <- Filter(is_wide_factor, unique(sapply(ranked, `[[`, "main")))
  kept <- list()
  for (name in names(ranked)) {
    x <- ranked[[name]]$values[train]
    bound <- 1e-12 * sd(x)
    repeats <- function(y) {
      near <- function(at) min(max(abs(x[at] - y[at])), max(abs(x[at] - (1 - y[at])))) <= bound
      near(head(seq_along(x), 1000)) && near(TRUE)
    }
    earlier <- factors[cumsum(factors == ranked[[name]]$main) == 0]
    first_levels <- lapply(parts[earlier], function(part) part$first_level[train])
    if (!ranked[[name]]$implied || is.null(Find(repeats, c(first_levels, kept)))) kept[[name]] <- x
  }
  columns[names(columns) %in% names(kept)]
}

# A long table's code that the study does not name needs a row for min_prevalence of the training patients.
uncommon <- function(variable, train) {
  if (is.null(variable$absent)) return(FALSE)
  values <- rows[[variable$column]]
  has_row <- if (variable$absent == "missing") !is.na(values) else is.na(values) | values != 0
  length(unique(rows$id[train & has_row])) / length(unique(rows$id[train])) < variable$min_prevalence
}

design <- function(train) {
  parts <- lapply(plan$variables, function(variable) {
    if (variable$kind == "factor") level_parts(variable, train) else number_parts(variable, train)
  })
  rare <- vapply(plan$variables, uncommon, TRUE, train)
  offered <- Filter(function(column) !any(rare[column$variables]) && estimable(column, train), candidates(parts))
  columns <- without_copies(offered, parts, train)
  list(x = vapply(columns, `[[`, numeric(nrow(rows)), "values"),
       forced = unname(vapply(columns, `[[`, TRUE, "forced")), whole = unname(vapply(columns, `[[`, 0, "whole")))
}

# One sample's Cox fit, and its adaptive lasso path -----------------------------------------------------

# The path works in `theta`, which is `root` times the coefficients. A unit is a whole term or any other column, and
# the length of its theta is the SD of its part of the linear predictor. `penalty` multiplies each unit's length.
fit_sample <- function(train) {
  columns <- design(train)
  x <- columns$x[train, , drop = FALSE]
  w <- weight[train]
  clusters <- if (all(train)) cluster_id
  cox <- coxph(outcome[train] ~ x + offset(shift[train]) + strata(stratum[train]), weights = w, ties = plan$ties,
               cluster = clusters, robust = !is.null(clusters), singular.ok = FALSE, control = control)
  b <- unname(coef(cox))
  V <- unname(if (is.null(clusters)) cox$var else cox$naive.var)
  moments <- cov.wt(x, w, method = "ML")
  covariance <- unname(moments$cov) * nrow(x) / (nrow(x) - 1)
  sds <- sqrt(diag(covariance))
  patients <- length(unique(rows$id[train]))

  unit <- ifelse(columns$whole > 0, -columns$whole, seq_along(b))
  together <- outer(unit, unit, `==`)
  width <- rowSums(together)
  root <- chol(covariance * together)
  theta <- drop(root %*% b)
  H <- chol2inv(chol(root %*% V %*% t(root))) / patients
  to_size <- ifelse(plan$standardize | width > 1, 1, 1 / sds)
  forced <- columns$forced
  q <- width / pmax(to_size * unit_lengths(theta, together), 1 / patients)
  penalty <- ifelse(forced, 0, to_size * q / mean(q[!forced]))
  start <- 0 * b # the fit of the forced columns alone
  if (any(forced)) start[forced] <- solve(H[forced, forced], (H %*% theta)[forced])
  lambda_max <- max(0, (unit_lengths(H %*% (theta - start), together) / penalty)[!forced])
  list(train = train, names = colnames(x), patients = patients, means = moments$center, sds = sds, b = b, V = V,
       robust_V = if (!is.null(clusters)) cox$var, forced = forced, together = together, root = root, theta = theta,
       H = H, penalty = penalty, start = start, lambda_max = lambda_max)
}

unit_lengths <- function(theta, together) drop(sqrt(together %*% theta^2))

# The quadratic is handed to glmnet as a least-squares problem of p rows. glmnet scales penalties to a mean of 1.
plain_lasso <- function(fit, lambdas) {
  root <- sqrt(length(fit$b)) * chol(fit$H)
  solved <- glmnet(root, drop(root %*% fit$theta), lambda = lambdas * mean(fit$penalty),
                   penalty.factor = fit$penalty, intercept = FALSE, standardize = FALSE,
                   control = list(thresh = 1e-24, maxit = 1e8, fdev = 0, devmax = 1))
  stopifnot(ncol(solved$beta) == length(lambdas))
  as.matrix(solved$beta)
}

# Nesterov's proximal gradient method, at every lambda at once. Its known rate of convergence gives the number of steps
# that leave only rounding.
group_lasso <- function(fit, lambdas) {
  curvatures <- range(eigen(fit$H, symmetric = TRUE, only.values = TRUE)$values)
  slowness <- sqrt(curvatures[2] / curvatures[1])
  thresholds <- outer(fit$penalty, lambdas) / curvatures[2]
  path <- ahead <- matrix(fit$theta, length(fit$theta), length(lambdas))
  for (step in seq_len(ceiling(70 * slowness))) {
    moved <- ahead - fit$H %*% (ahead - fit$theta) / curvatures[2]
    shrunk <- moved * pmax(1 - thresholds / pmax(unit_lengths(moved, fit$together), 1e-300), 0)
    ahead <- shrunk + (slowness - 1) / (slowness + 1) * (shrunk - path)
    path <- shrunk
  }
  path
}

# A column of coefficients, in original units, for each fraction. glmnet takes neither whole terms nor a single column.
lasso_path <- function(fit, fractions) {
  path <- outer(fit$theta, 1 - fractions) + outer(fit$start, fractions)
  inside <- fractions > 0 & fractions < 1 & fit$lambda_max > 0
  solver <- if (length(fit$b) > 1 && sum(fit$together) == length(fit$b)) plain_lasso else group_lasso
  if (any(inside)) path[, inside] <- solver(fit, fractions[inside] * fit$lambda_max)
  backsolve(fit$root, path)
}

# Cross-validation ---------------------------------------------------------------------------------------

# The held-out deviance, less that of the model without covariates, per event.
held_out_loss <- function(fit, fractions) {
  held <- !fit$train
  x <- design(fit$train)$x[held, , drop = FALSE]
  y <- outcome[held]
  w <- weight[held]
  s <- stratum[held]
  loglik <- function(beta) {
    eta <- drop(x %*% beta) + shift[held]
    coxph(y ~ offset(eta - mean(eta)) + strata(s), weights = w, ties = plan$ties, robust = FALSE,
          control = control)$loglik[1]
  }
  -2 * (apply(lasso_path(fit, fractions), 2, loglik) - loglik(0 * fit$b)) / sum(w[is_event[held]])
}

cross_validate <- function(fits, fractions) {
  losses <- do.call(cbind, lapply(fits, held_out_loss, fractions))
  mean_loss <- rowMeans(losses)
  best <- which(mean_loss <= min(mean_loss) + 1e-10)[1] # among ties, the strongest penalty
  one_se <- which(mean_loss <= mean_loss[best] + sd(losses[best, ]) / sqrt(length(fits)))[1]
  list(fractions = fractions, losses = losses, mean_loss = mean_loss, best = best,
       chosen = if (plan$select == "1se") one_se else best)
}

descending <- function(values) sort(unique(values), decreasing = TRUE)

# When the smallest positive fraction wins, the grid gains 4 values above it and 20 below.
refine <- function(fractions) {
  n <- length(fractions)
  smallest <- fractions[n - 1]
  above <- if (n > 2) smallest * (fractions[n - 2] / smallest)^(1:4 / 5)
  descending(c(fractions, above, smallest * 10^(-(1:20) / 10)))
}

run_study <- function() {
  fits <- lapply(sort(unique(rows$fold)), function(fold) fit_sample(rows$fold != fold))
  grid <- descending(c(if (length(plan$fractions)) unlist(plan$fractions) else 10^seq(0, -6, length.out = 100), 0))
  cv <- cross_validate(fits, grid)
  if (cv$best == length(grid) - 1) cv <- cross_validate(fits, refine(grid))
  list(fits = fits, full = fit_sample(rep(TRUE, nrow(rows))), cv = cv)
}

# The comparison -----------------------------------------------------------------------------------------

require_that <- function(holds, otherwise) {
  if (!isTRUE(holds)) {
    cat("differs: ", otherwise, "\n", sep = "")
    quit(status = 1)
  }
}

compare_fit <- function(ours, stored, candidates) {
  field <- function(name) unlist(lapply(stored$preprocessing$columns, `[[`, name))
  require_that(ours$patients == stored$patients, "the number of patients in a fit")
  require_that(setequal(ours$names, field("name")), "the columns of a fit")
  require_that(setequal(ours$names[ours$forced], unlist(stored$preprocessing$forced)), "the forced columns of a fit")
  require_that(is.null(ours$robust_V) == is.null(stored$robust_V), "whether a fit has a robust covariance")
  position <- match(ours$names, field("name"))
  at <- match(ours$names, candidates)
  gap <- function(V, stored_V) if (is.null(V)) 0 else max(abs(stored_V[at, at] - V) / tcrossprod(sqrt(diag(V))))
  c(preprocessing = max(abs(c(field("mean")[position] - ours$means, field("sd")[position] - ours$sds)) / ours$sds),
    b = max(abs(stored$b[at] - ours$b) / sqrt(diag(ours$V))),
    V = gap(ours$V, stored$V),
    robust_V = gap(ours$robust_V, stored$robust_V),
    lambda_max = abs(stored$lambda_max - ours$lambda_max) / max(ours$lambda_max, 1e-300))
}

compare <- function(ours, theirs) {
  cv <- ours$cv
  full <- ours$full
  require_that(length(theirs$folds) == length(ours$fits), "the number of folds")
  require_that(length(theirs$fractions) == length(cv$fractions) &&
                 all(abs(theirs$fractions - cv$fractions) <= 1e-9 * cv$fractions), "the grid of fractions")
  by_fit <- mapply(compare_fit, c(ours$fits, list(full)), c(theirs$folds, list(theirs$full)), list(theirs$candidates))

  chosen <- which.min(abs(cv$fractions - theirs$fraction))
  se <- sqrt(diag(full$V))
  coefficients <- lasso_path(full, cv$fractions)[, chosen] / se
  stored <- theirs$coefficients[match(full$names, theirs$candidates)] / se
  worst <- c(
    apply(by_fit, 1, max),
    loss = max(abs(do.call(cbind, lapply(theirs$folds, `[[`, "loss")) - cv$losses)),
    choice = abs(cv$mean_loss[chosen] - cv$mean_loss[cv$chosen]),
    coefficients = max(abs(stored - coefficients)),
    selected = sum((stored != 0) != (abs(coefficients) > 1e-9)) + sum(theirs$coefficients != 0) - sum(stored != 0)
  )
  past <- names(worst)[is.na(worst) | worst > TOLERANCE[names(worst)]]
  cat(sprintf("%-14s %9.1e   tolerance %.0e\n", names(worst), worst, TOLERANCE[names(worst)]), sep = "")
  require_that(!length(past), paste(past, collapse = ", "))
  sprintf("fraction %.6g, %d of %d terms selected", cv$fractions[cv$chosen], sum(stored != 0), length(se))
}

# Competing events have a model of their own, in which the event censors.
cat(sprintf("R %s, survival %s, glmnet %s\n", getRversion(), packageVersion("survival"), packageVersion("glmnet")))
found <- c()
for (cause in intersect(c("event", "competing"), names(rows))) {
  if (cause == "competing") cat("The model of the competing events:\n")
  is_event <- rows[[cause]] == 1
  outcome <- if ("entry" %in% names(rows)) Surv(rows$entry, rows$stop, is_event) else Surv(rows$stop, is_event)
  ours <- run_study()
  theirs <- read_json("results.json")
  found <- c(found, compare(ours, if (cause == "competing") theirs$competing else theirs))
}
cat("agrees: ", paste(found, collapse = "; for the competing events, "), "\n", sep = "")
