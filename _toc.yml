format: jb-book
root: notebooks/00_front
parts:
  - caption: The method
    chapters:
      - file: notebooks/01_playground
      - file: notebooks/02_datasets
      - file: notebooks/03_smds
      - file: notebooks/04_is_it_real
  - caption: "The paper: shapes"
    chapters:
      - file: notebooks/05_shapes
      - file: notebooks/20_table_four
      - file: notebooks/06_explorer
      - file: notebooks/07_cues
      - file: notebooks/08_interventions
      - file: notebooks/17_solver
      - file: notebooks/18_larger
      - file: notebooks/09_cities
  - caption: "The poster: fullness"
    chapters:
      - file: notebooks/10_fullness
      - file: notebooks/11_subspaces
      - file: notebooks/12_finetuning
      - file: notebooks/13_pretraining
  - caption: Taking stock
    chapters:
      - file: notebooks/14_scoreboard
      - file: notebooks/15_your_own
      - file: notebooks/16_unnamed
      - file: book/limits
      - file: book/deviations
  - caption: Labs
    chapters:
      - file: notebooks/lab_smds
      - file: notebooks/lab_alignment
      - file: notebooks/lab_editing
      - file: notebooks/lab_fullness
  - caption: Manual
    chapters:
      - file: book/running
      - file: book/scale
      - file: book/library
      - file: book/discover
      - file: book/arrange
      - file: book/compare
      - file: book/causal
      - file: book/your_data
      - file: book/api
      - file: book/formats
      - file: book/speed
      - file: book/extending
  - caption: Appendices
    chapters:
      - file: notebooks/19_error_rates
      - file: book/teaching
      - file: book/glossary
      - file: book/sources
