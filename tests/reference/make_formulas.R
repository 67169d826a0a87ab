# Writes formulas.json: a small cohort and, for each formula, the columns of R's model.matrix that coxph estimates.
# Run from this folder. Each column is stored as its inner product with `probe`, beside its coefficient.
library(survival)
set.seed(20)
n <- 240
pick <- function(values) sample(values, n, replace = TRUE)
cohort <- data.frame(
  time = pick(1:60), event = rbinom(n, 1, 0.85), age = pick(40:90), dose = round(runif(n, 0.5, 3), 2),
  male = pick(0:1), severe = pick(c(FALSE, TRUE)), diabetes = pick(c("N", "Y")),
  stage = pick(c("I", "II", "III")), site = pick(c("north", "south", "west"))
)
probe <- sin(1:n)

formulas <- c(
  # Interactions, with and without their margins
  "age * stage", "age:stage", "stage:age", "stage + age:stage", "age + stage:age", "stage:site", "stage * site",
  "stage + stage:site", "site + stage:site", "age:stage:site", "age + age:stage:site", "age:stage + age:site",
  "age:(stage + site)", "age:dose + age:stage", "stage:site + stage:severe", "stage:site + site:severe + age",
  "severe + stage:site", "age:dose:stage + age", "(age + dose):(stage + male)", "stage:site:severe",
  "age * dose * severe", "male:stage", "male + male:stage", "factor(male):stage",
  # Logicals, and yes or no
  "severe", "age:severe", "age * severe", "severe:diabetes", "severe * diabetes", "age:diabetes", "age:male",
  "severe:stage", "severe + severe:stage", "dose:I(age > 65)", "I(age > 65):I(dose <= 2)", "dose:I(site == 'west')",
  "dose:I((age > 65) * 1)", "I(severe * age)", "dose:I(severe)", "dose:I(severe == TRUE)",
  "I(severe == 'FALSE')",
  # Nesting
  "diabetes/age", "stage/site", "stage/(age + dose)", "(stage + severe)/age", "stage/severe/age", "age %in% stage",
  "stage + site %in% stage", "(age + dose) %in% severe", "age %in% (stage + severe)",
  # Removal, powers, the dot, the intercept and the order of terms
  "age * stage - age", "age * stage - stage", "stage * site - stage:site", "age - age + dose + age", "age + dose - site",
  "age + dose + -dose", "(age + dose + stage)^2", "(age + dose + male)^3 - age:dose", "(age + dose)^9", "age^2",
  "(age:dose + male + severe)^2", "(age + dose)**2", ".", ". - site", ". + log(dose)", "site + .", ". + site:age",
  "severe * (. - stage - site)", "(. - stage - site - diabetes)^2", "stage - 1", "0 + stage + site", "-1 + age:stage",
  "stage:site + 0", "1 + severe", "(1 + age) * dose", "dose:age + age + stage", "age:dose:male + male:age + dose",
  "age + age + dose:age + age:dose", "log(dose) + log( dose ):age", "age + offset(dose) + offset(dose)",
  "age + offset(dose) + offset(male / 2)",
  # Precedence and numbers
  "age + dose:male * severe", "age * dose %in% severe", "age:dose %in% severe", "severe/age * dose", "age * severe/dose",
  "age + (dose + male):severe^2", "age * dose - age:dose + male", "I(-dose^2)", "I(dose^-1)", "I(dose^2^0.5)",
  "I(age - dose - male)", "I(age / dose / 2 * male)", "I(age - -dose)", "I(+severe):age", "I(age + 5 > 30 * dose)",
  "I(age * 1e-2) + I(dose^2L)", "I(age / 010) + I(dose * .5)", "I(age / 0x1F) + I(dose * 5.)", "I(age * 1E+1)",
  "log2(age) + log10(dose) + log1p(male)", "sqrt(abs(age - 65)) + exp(-dose)"
)

described <- function(right) {
  fit <- coxph(as.formula(paste("Surv(time, event) ~", right)), cohort, x = TRUE,
               control = coxph.control(eps = 1e-11, toler.chol = 1e-12, iter.max = 50))
  estimated <- !is.na(coef(fit))
  list(formula = jsonlite::unbox(right), names = colnames(fit$x)[estimated],
       probed = unname(drop(probe %*% fit$x))[estimated], coef = unname(coef(fit))[estimated])
}
jsonlite::write_json(
  list(versions = paste(R.version.string, "survival", packageVersion("survival")), cohort = cohort,
       formulas = lapply(formulas, described)),
  "formulas.json", digits = 10, dataframe = "columns"
)
