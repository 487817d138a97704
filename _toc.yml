# List only files that exist. The parts, in order, and their chapters:
#   Foundations: similarity, alcove
#   Rules and exemplars: rule-module, gate, extrapolation, frequency
#   Shifts: patterns, representations, shift
#   Fitting: fitting, recovery, your-data, individuals
#   Beyond the papers: two-accounts, participant
#   Appendix: docs/
# A part is written:
#   parts:
#     - caption: Foundations
#       numbered: 1
#       chapters:
#         - file: chapters/similarity
format: jb-book
root: chapters/welcome
