-- One row per patient or cluster, with its fold. They are ordered by their digests and dealt out in turn:
-- if the folds are stratified, those with an event apart from the others.
select {{ unit }}, digest, event, cast((running - 1) % {{ folds }} + 1 as tinyint) as fold
from (
    {{ audit.running(units, "1", "digest", "floor(digest / power(2e0, 52))", strata) }}
) as ranked
