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
products <- lapply(plan$terms, unlist)
files <- file.path(folder, "analysis_rows.csv")
if (dir.exists(files)) files <- list.files(files, "^part-.*csv$", full.names = TRUE) # as Spark writes it
# Ids are read as text, or 007 and 7 would be one patient, as would two long numbers.
rows <- do.call(rbind, lapply(files, read.csv, colClasses = c(id = "character"), na.strings = ""))
weight <- if ("weight" %in% names(rows)) rows$weight else rep(1, nrow(rows))
shift <- if ("shift" %in% names(rows)) rows$shift else rep(0, nrow(rows))
is_event <- rows$event == 1
outcome <- if ("entry" %in% names(rows)) Surv(rows$entry, rows$stop, is_event) else Surv(rows$stop, is_event)
# The times are already rounded to ten digits, so survival's own merging of near ties is off.
control <- coxph.control(timefix = FALSE, eps = 1e-13, toler.chol = 1e-14, iter.max = 100)

# Preprocessing: learned from the rows in `train`, applied to every row ---------------------------------

# Each variable gives `columns` and, if R takes it for a factor, the column of its `reference` level.
number_parts <- function(variable, train) {
  values <- as.numeric(rows[[variable$column]])
  known <- values[train & !is.na(values)]
  if (!length(known)) known <- 0
  if (anyNA(values)) {
    values[is.na(values)] <- switch(variable$missing, median = median(known), mean = mean(known), zero = 0)
  }
  if (variable$kind == "number" && variable$winsorize > 0) {
    limits <- quantile(known, c(variable$winsorize, 1 - variable$winsorize), names = FALSE)
    values <- pmin(pmax(values, limits[1]), limits[2])
  }
  list(columns = setNames(list(values), variable$name),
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

# Every column of the formula, with the variable that it is a main effect of, or 0.
candidates <- function(parts) {
  by_product <- lapply(seq_along(products), product_columns, parts)
  left_out <- if (any(coding == 2)) aliased(parts, sum(lengths(by_product)))
  do.call(c, Map(function(product, columns) {
    variables <- plan$variables[product]
    about <- list(main = if (length(product) == 1) product else 0,
                  flag = all(vapply(variables, function(variable) variable$kind != "number", TRUE)),
                  implied = any(vapply(variables, function(variable) variable$implied, TRUE)))
    listed <- lapply(columns[!names(columns) %in% left_out], function(values) c(list(values = values), about))
    absent <- is.na(rows[[variables[[1]]$column]])
    if (about$main && isTRUE(variables[[1]]$missing_indicator) && any(absent)) {
      indicator <- list(values = as.numeric(absent), main = product, flag = TRUE, implied = TRUE)
      listed[[paste0(variables[[1]]$name, "[(missing)]")]] <- indicator
    }
    listed
  }, products, by_product))
}

# A flag needs min_events on each side. An implied column must vary, without all the events at one of its ends.
estimable <- function(column, train) {
  at_events <- column$values[train & is_event]
  ends <- range(column$values[train])
  too_few <- column$flag && min(sum(at_events == 1), sum(at_events != 1)) < plan$min_events
  !too_few && !(column$implied && (all(at_events == ends[1]) || all(at_events == ends[2])))
}

# An implied column goes if it is x or 1 - x of a named or earlier column, or of a factor's first level.
without_copies <- function(columns, parts, train) {
  ranked <- columns[order(vapply(columns, `[[`, TRUE, "implied"))]
  factors <- Filter(function(i) i && length(parts[[i]]$columns) > 1, unique(sapply(ranked, `[[`, "main")))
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

design <- function(train) {
  parts <- lapply(plan$variables, function(variable) {
    if (variable$kind == "factor") level_parts(variable, train) else number_parts(variable, train)
  })
  columns <- without_copies(Filter(function(column) estimable(column, train), candidates(parts)), parts, train)
  vapply(columns, `[[`, numeric(nrow(rows)), "values")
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
  position <- match(ours$names, field("name"))
  at <- match(ours$names, theirs$candidates)
  se <- sqrt(diag(ours$V))
  c(preprocessing = max(abs(c(field("mean")[position] - ours$means, field("sd")[position] - ours$sds)) / ours$sds),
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
