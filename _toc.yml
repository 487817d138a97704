format: jb-book
root: chapters/welcome
parts:
  - caption: Start
    chapters:
      - file: chapters/participant
  - caption: Foundations
    numbered: 1
    chapters:
      - file: chapters/similarity
      - file: chapters/alcove
  - caption: Rules and exemplars
    numbered: 1
    chapters:
      - file: chapters/rule-module
      - file: chapters/gate
      - file: chapters/extrapolation
      - file: chapters/frequency
      - file: chapters/sequel
  - caption: Shifts
    numbered: 1
    chapters:
      - file: chapters/patterns
      - file: chapters/representations
      - file: chapters/shift
      - file: chapters/do-people-shift
  - caption: Rivals
    numbered: 1
    chapters:
      - file: chapters/rulex
      - file: chapters/clusters
      - file: chapters/two-systems
  - caption: Fitting
    numbered: 1
    chapters:
      - file: chapters/fitting
      - file: chapters/recovery
      - file: chapters/your-data
      - file: chapters/individuals
      - file: chapters/populations
  - caption: Beyond the papers
    numbered: 1
    chapters:
      - file: chapters/two-accounts
      - file: chapters/critical-experiment
      - file: chapters/next-response
      - file: chapters/scoreboard
  - caption: For students
    chapters:
      - file: docs/glossary
      - file: docs/running
      - file: docs/assignments
      - file: docs/figures
      - file: docs/references
  - caption: For instructors
    chapters:
      - file: docs/instructors
      - file: docs/playing
  - caption: For researchers and contributors
    chapters:
      - file: docs/models
      - file: docs/differences
      - file: docs/data
      - file: docs/trial-files
      - file: docs/fitting
      - file: docs/populations
      - file: docs/scoreboard
      - file: docs/api
      - file: docs/performance
      - file: docs/extending
      - file: docs/building
