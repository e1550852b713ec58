# Writes reference.json: Rscript tests/core/reference.R > tests/core/reference.json
suppressMessages({library(clubSandwich); library(jsonlite); library(pwr)})
set.seed(1)
cluster <- rep(1:8, c(2, 3, 3, 5, 8, 13, 21, 34))
x <- round(rnorm(8)[cluster] + rnorm(length(cluster)), 3)
cr2 <- conf_int(lm(x ~ 1), vcov = "CR2", cluster = cluster)
a <- round(rnorm(12), 3); b <- round(a + rnorm(12, 0.4, 0.5), 3)
test <- function(t) list(low = t$conf.int[1], high = t$conf.int[2], p = t$p.value)
cat(toJSON(digits = NA, auto_unbox = TRUE, list(
  clusters = list(x = x, cluster = cluster, se = cr2$SE, df = cr2$df, low = cr2$CI_L, high = cr2$CI_U),
  a = a, b = b,
  paired = test(t.test(b, a, paired = TRUE)),
  welch = test(t.test(b, a)),
  wilson = test(prop.test(7, 23, correct = FALSE, conf.level = 0.9)),
  clopper_pearson = test(binom.test(7, 23, conf.level = 0.9)),
  fisher = fisher.test(matrix(c(18, 2, 14, 11), 2), alternative = "greater")$p.value,
  power_paired = pwr.t.test(n = 25, d = 0.4, type = "paired")$power,
  power_separate = pwr.t.test(n = 25, d = 0.4)$power,
  power_proportions = power.prop.test(n = 300, p1 = 0.7, p2 = 0.8, strict = TRUE)$power
)), "\n")
