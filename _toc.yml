format: jb-book
root: notebooks/00_front
parts:
  - caption: See it
    chapters:
      - file: notebooks/00_paper
  - caption: Build it
    chapters:
      - file: notebooks/01_playground
      - file: notebooks/02_datasets
      - file: notebooks/03_smds
      - file: notebooks/04_is_it_real
  - caption: The paper
    chapters:
      - file: notebooks/05_atlas
      - file: notebooks/06_shapes
      - file: notebooks/07_table_four
      - file: notebooks/08_cues
      - file: notebooks/09_interventions
      - file: notebooks/10_cities
  - caption: The poster
    chapters:
      - file: notebooks/11_fullness
      - file: notebooks/12_pretraining
  - caption: Your turn
    chapters:
      - file: notebooks/13_your_own
      - file: notebooks/14_unnamed
  - caption: What holds
    chapters:
      - file: notebooks/15_scoreboard
      - file: book/limits
  - caption: Labs
    chapters:
      - file: notebooks/lab_smds
      - file: notebooks/lab_alignment
      - file: notebooks/lab_editing
      - file: notebooks/lab_fullness
      - file: book/teaching
  - caption: Manual
    chapters:
      - file: book/running
      - file: book/scale
      - file: book/cluster
      - file: book/library
      - file: book/discover
      - file: book/decompose
      - file: book/arrange
      - file: book/compare
      - file: book/causal
      - file: book/your_data
      - file: book/inputs
      - file: book/api
      - file: book/formats
      - file: book/speed
      - file: book/extending
  - caption: Appendices
    chapters:
      - file: notebooks/22_error_rates
      - file: book/deviations
      - file: book/tested
      - file: book/glossary
      - file: book/sources
