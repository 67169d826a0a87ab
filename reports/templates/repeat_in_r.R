#!/usr/bin/env Rscript
# Repeats an lsa_duck run with survival and glmnet, and compares the two.
#
#   Rscript repeat_in_r.R [FOLDER]        FOLDER defaults to the one that holds this script
#
# Needs survival, glmnet 5.0 or later, and jsonlite. Prints "agrees" and exits with 0, or "differs" and 1.
#
#   analysis_rows.csv    the analysed rows with their folds, before any learned preprocessing.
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
terms <- lapply(plan$terms, unlist)
parts <- file.path(folder, "analysis_rows.csv")
if (dir.exists(parts)) parts <- list.files(parts, "^part-.*csv$", full.names = TRUE) # as Spark writes it
rows <- do.call(rbind, lapply(parts, read.csv, colClasses = c(id = "character"), na.strings = ""))
weight <- if ("weight" %in% names(rows)) rows$weight else rep(1, nrow(rows))
shift <- if ("shift" %in% names(rows)) rows$shift else rep(0, nrow(rows))
is_event <- rows$event == 1
outcome <- if ("entry" %in% names(rows)) Surv(rows$entry, rows$stop, is_event) else Surv(rows$stop, is_event)
# The times are already rounded to ten digits, so survival's own merging of near ties is off.
control <- coxph.control(timefix = FALSE, eps = 1e-13, toler.chol = 1e-14, iter.max = 100)

# Preprocessing: learned from the rows in `train`, applied to every row ---------------------------------

number_values <- function(variable, train) {
  values <- as.numeric(rows[[variable$column]])
  known <- values[train & !is.na(values)]
  if (anyNA(values)) {
    values[is.na(values)] <- switch(variable$missing, median = median(known), mean = mean(known), zero = 0)
  }
  if (variable$kind == "number" && variable$winsorize > 0) {
    limits <- quantile(known, c(variable$winsorize, 1 - variable$winsorize), names = FALSE)
    values <- pmin(pmax(values, limits[1]), limits[2])
  }
  values
}

# A level with too few training events is pooled. The pool has a column if it has enough events itself;
# otherwise it joins the reference, which is the first level that is kept.
level_values <- function(variable, train, drop_reference) {
  code <- rows[[variable$column]]
  seen <- sort(unique(code[train]))
  events <- tabulate(code[train & is_event], length(variable$levels))
  kept <- seen[events[seen] >= variable$pool_below]
  shown <- if (drop_reference) kept[-1] else kept
  columns <- lapply(shown, function(level) as.numeric(code == level))
  names(columns) <- sprintf("%s[%s]", variable$name, as.character(unlist(variable$levels)[shown]))
  pooled <- setdiff(seen, kept)
  if (length(kept) && length(pooled) && sum(events[pooled]) >= variable$pool_below) {
    columns[[paste0(variable$name, "[(other)]")]] <- as.numeric(!code %in% kept)
  }
  columns
}

term_columns <- function(term, train) {
  margins <- lapply(term, function(index) {
    variable <- plan$variables[[index]]
    if (variable$kind != "factor") return(setNames(list(number_values(variable, train)), variable$name))
    rest <- setdiff(term, index)
    level_values(variable, train, !length(rest) || any(vapply(terms, setequal, TRUE, rest)))
  })
  cross <- function(left, right) {
    i <- rep(seq_along(left), times = length(right))
    j <- rep(seq_along(right), each = length(left))
    setNames(Map(`*`, left[i], right[j]), paste(names(left)[i], names(right)[j], sep = ":"))
  }
  estimable <- function(columns, fewest) {
    Filter(function(values) {
      ones <- sum(floor(values[train & is_event]))
      min(ones, sum(train & is_event) - ones) >= fewest
    }, columns)
  }
  columns <- Reduce(cross, margins)
  variables <- plan$variables[term]
  if (all(vapply(variables, function(variable) variable$kind != "number", TRUE))) {
    columns <- estimable(columns, plan$min_events)
  }
  absent <- is.na(rows[[variables[[1]]$column]])
  if (length(term) == 1 && isTRUE(variables[[1]]$missing_indicator) && any(absent)) {
    indicator <- setNames(list(as.numeric(absent)), paste0(variables[[1]]$name, "[(missing)]"))
    columns <- c(columns, estimable(indicator, max(plan$min_events, 1)))
  }
  columns
}

design <- function(train) {
  columns <- do.call(c, lapply(terms, term_columns, train))
  matrix(unlist(columns, use.names = FALSE), nrow(rows), dimnames = list(NULL, names(columns)))
}

# One sample's Cox fit, and its adaptive lasso path -----------------------------------------------------

fit_sample <- function(train) {
  x <- design(train)[train, , drop = FALSE]
  w <- weight[train]
  cox <- coxph(outcome[train] ~ x + offset(shift[train]), weights = w, ties = plan$ties,
               robust = FALSE, singular.ok = FALSE, control = control)
  b <- unname(coef(cox))
  V <- unname(vcov(cox))
  means <- colSums(w * x) / sum(w)
  sds <- sqrt(colSums(w * sweep(x, 2, means)^2) / sum(w) * nrow(x) / (nrow(x) - 1))
  scale <- if (plan$standardize) unname(sds) else rep(1, ncol(x))
  patients <- length(unique(rows$id[train]))
  H <- chol2inv(chol(V * tcrossprod(scale))) / patients
  q <- 1 / pmax(abs(b * scale), 1 / patients)
  q <- q / mean(q)
  list(train = train, names = colnames(x), patients = patients, means = means, sds = sds, b = b, V = V,
       scale = scale, H = H, q = q, lambda_max = max(abs(H %*% (b * scale)) / q))
}

# A column of coefficients, in original units, for each fraction. The quadratic is handed to glmnet as a
# least-squares problem of p rows. glmnet refuses a single column, whose solution is a soft threshold.
lasso_path <- function(fit, fractions) {
  path <- outer(fit$b, 1 - fractions)
  inside <- fractions > 0 & fractions < 1
  if (length(fit$b) > 1 && any(inside)) {
    root <- sqrt(length(fit$b)) * chol(fit$H)
    solved <- glmnet(root, drop(root %*% (fit$b * fit$scale)), lambda = fractions[inside] * fit$lambda_max,
                     penalty.factor = fit$q, intercept = FALSE, standardize = FALSE,
                     control = list(thresh = 1e-24, maxit = 1e8, fdev = 0, devmax = 1))
    stopifnot(ncol(solved$beta) == sum(inside))
    path[, inside] <- as.matrix(solved$beta) / fit$scale
  }
  path
}

# Cross-validation ---------------------------------------------------------------------------------------

# The held-out deviance, less that of the model without covariates, per event.
held_out_loss <- function(fit, fractions) {
  held <- !fit$train
  x <- design(fit$train)[held, , drop = FALSE]
  y <- outcome[held]
  w <- weight[held]
  loglik <- function(beta) {
    eta <- drop(x %*% beta) + shift[held]
    coxph(y ~ offset(eta - mean(eta)), weights = w, ties = plan$ties, robust = FALSE, control = control)$loglik[1]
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

fits <- lapply(sort(unique(rows$fold)), function(fold) fit_sample(rows$fold != fold))
full <- fit_sample(rep(TRUE, nrow(rows)))
grid <- descending(c(if (length(plan$fractions)) unlist(plan$fractions) else 10^seq(0, -6, length.out = 100), 0))
cv <- cross_validate(fits, grid)
if (cv$best == length(grid) - 1) cv <- cross_validate(fits, refine(grid))

# The comparison -----------------------------------------------------------------------------------------

theirs <- read_json("results.json")
require_that <- function(holds, otherwise) {
  if (!isTRUE(holds)) {
    cat("differs: ", otherwise, "\n", sep = "")
    quit(status = 1)
  }
}
require_that(length(theirs$folds) == length(fits), "the number of folds")
require_that(length(theirs$fractions) == length(cv$fractions) &&
               all(abs(theirs$fractions - cv$fractions) <= 1e-9 * cv$fractions), "the grid of fractions")

compare_fit <- function(ours, stored) {
  field <- function(name) unlist(lapply(stored$preprocessing$columns, `[[`, name))
  require_that(ours$patients == stored$patients, "the number of patients in a fit")
  require_that(setequal(ours$names, field("name")), "the columns of a fit")
  own <- match(ours$names, field("name"))
  at <- match(ours$names, theirs$candidates)
  se <- sqrt(diag(ours$V))
  c(preprocessing = max(abs(c(field("mean")[own] - ours$means, field("sd")[own] - ours$sds)) / ours$sds),
    b = max(abs(stored$b[at] - ours$b) / se),
    V = max(abs(stored$V[at, at] - ours$V) / tcrossprod(se)),
    lambda_max = abs(stored$lambda_max / ours$lambda_max - 1))
}
by_fit <- mapply(compare_fit, c(fits, list(full)), c(theirs$folds, list(theirs$full)))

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
cat(sprintf("R %s, survival %s, glmnet %s\n", getRversion(), packageVersion("survival"), packageVersion("glmnet")))
require_that(!length(past), paste(past, collapse = ", "))
cat(sprintf("agrees: fraction %.6g, %d of %d terms selected\n", cv$fractions[cv$chosen], sum(stored != 0), length(se)))
