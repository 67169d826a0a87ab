{% from "macros/running.sql" import running_total %}
-- One row per patient, with their fold.
-- tag: 31 bits of the digest. Summed over any rows, it identifies the patients that they belong to.
{% if not labels and folds > 1 %}
-- Within the patients with an event, and within the others, order by the digest and deal out in turn.
with bucketed as (
    select *, cast(floor(digest / power(2e0, 52)) as integer) as bucket from {{ patients }}
)
{% endif %}
select
    patient,
    event,
    n_rows,
    cast(digest % 2147483648 as integer) as tag,
    {% if labels %}
    is_split,
    cast(case label {% for label in labels %}when {{ label | text }} then {{ loop.index }} {% endfor %}end as tinyint) as fold
from {{ patients }}
    {% elif folds > 1 %}
    false as is_split,
    cast((running - 1) % {{ folds }} + 1 as tinyint) as fold
from ({{ running_total("bucketed", "1", "digest", ["event"] if stratified else []) }}) as ranked
    {% else %}
    false as is_split,
    cast(1 as tinyint) as fold
from {{ patients }}
    {% endif %}
