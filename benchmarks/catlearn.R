# Time catlearn's ALCOVE on the trials that simulation.py wrote to a folder.
suppressMessages(library(catlearn))
folder <- commandArgs(trailingOnly = TRUE)[1]
read <- function(name) as.matrix(read.csv(file.path(folder, paste0(name, ".csv"))))
trials <- read("trials")
nodes <- read("nodes")
state <- c(as.list(read("parameters")[1, ]), list(
  colskip = 1,
  h = t(nodes),
  alpha = rep(1 / ncol(nodes), ncol(nodes)),
  w = matrix(0, ncol(trials) - 1 - 2 * ncol(nodes), nrow(nodes))
))
seconds <- Inf
for (attempt in 1:2) {
  used <- system.time(result <- slpALCOVE(state, trials))
  seconds <- min(seconds, used[["user.self"]] + used[["sys.self"]])
}
write.csv(result$p, file.path(folder, "probabilities.csv"), row.names = FALSE)
cat(seconds)
