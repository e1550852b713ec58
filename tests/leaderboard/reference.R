# Rscript reference.R > reference.json
p <- c(0.004, 0.02, 0.3, 0.02, 0.0001, 0.9, 0.045, 1, 0.011, 1e-200)
methods <- c("holm", "bonferroni", "hochberg", "BH", "BY")
old <- c(71.2, 80.3, 65.9, 90.4, 77.7, 58.1, 83.6, 69.5, 94.8, 73.3, 88.2, 61.4)
gain <- c(1.31, -0.42, 2.93, 0.74, 3.85, -1.16, 0.27, 2.08, 0.99, 5.6, -0.13, 1.72)
third <- old + c(0, 2, 1, 0, -3, 1, 4, 2, -1, 3, 1, 1)
signed <- wilcox.test(gain, conf.int = TRUE)
overall <- friedman.test(cbind(old, old + gain, third))
cat(jsonlite::toJSON(list(
  p = p,
  adjusted = sapply(methods, function(m) p.adjust(p, m), simplify = FALSE),
  among_25 = sapply(methods, function(m) p.adjust(p, m, n = 25), simplify = FALSE),
  datasets = list(old = old, new = old + gain, third = third),
  signed_rank = c(signed$p.value, signed$estimate, signed$conf.int),
  friedman = c(overall$statistic, overall$p.value)
), digits = NA), "\n")
