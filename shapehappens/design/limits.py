"""The thresholds that the design and every test share."""

# Well under the usual 5%: a verdict rests on two tests, and one study draws many verdicts.
LEVEL = 0.01
USUAL_LEVEL = 0.05  # for telling two things apart, once there is something
# One in 60 shuffles of six values gives the same circle back, so no test at 1% can pass.
FEWEST_VALUES = 7
FEWEST_POINTS = 4  # with fewer, removing each point's own offset leaves nothing
LEVELLED = 0.25  # of the directions, the loudest: with all levelled, any label would fit as well
# Of a row's length. The same prompt gives slightly different numbers in different batches.
ROUNDING = 1e-5
