# Makes proc.json: Rscript tests/metrics/proc.R > tests/metrics/proc.json
suppressMessages(library(pROC))
set.seed(1)

curve <- function(truth, score) roc(truth, score, levels = c(0, 1), direction = "<", quiet = TRUE)

case <- function(n, share, digits) {
  truth <- rbinom(n, 1, share)
  shared <- rnorm(n)
  old <- round(truth + shared + rnorm(n), digits)
  new <- round(1.6 * truth + shared + rnorm(n), digits)
  a <- curve(truth, old)
  b <- curve(truth, new)
  paired <- roc.test(b, a, method = "delong", paired = TRUE)
  apart <- suppressWarnings(roc.test(b, a, method = "delong", paired = FALSE))
  list(
    truth = truth, old = old, new = new,
    auc = as.numeric(auc(a)), variance = var(a, method = "delong"),
    interval = as.numeric(ci.auc(a, method = "delong"))[c(1, 3)],
    paired_p = paired$p.value, paired_interval = as.numeric(paired$conf.int),
    unpaired_p = apart$p.value
  )
}

cases <- list(untied = case(60, 0.4, 5), tied = case(80, 0.5, 0), rare = case(150, 0.08, 1))
cat(jsonlite::toJSON(cases, digits = NA, auto_unbox = TRUE), "\n")
