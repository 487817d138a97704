format: jb-book
root: chapters/welcome
parts:
  - caption: Foundations
    numbered: 1
    chapters:
      - file: chapters/similarity
      - file: chapters/alcove
  - caption: Fitting
    numbered: 1
    chapters:
      - file: chapters/your-data
  - caption: Beyond the papers
    numbered: 1
    chapters:
      - file: chapters/participant
  - caption: Appendix
    chapters:
      - file: docs/building
      - file: docs/trial-files
