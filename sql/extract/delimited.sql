-- One row per row of a delimited file that is not empty, all as text. Nothing is detected: a row of another
-- length is an error. Where two exports were joined, the header comes again.
select {{ kept | join(", ") }}
from read_csv(
    {{ path | text }},
    columns = { {% for column in columns %}'{{ column }}': 'varchar', {% endfor %} },
    delim = {{ separator | text }},
    quote = '"',
    escape = '"',
    skip = {{ skip }},
    header = true,
    compression = 'none',
    auto_detect = false,
    strict_mode = true,
    hive_partitioning = false
)
-- The first test is the quick one, and settles nearly every row.
where (trim(coalesce({{ kept | join(", ") }})) <> '' or trim(concat({{ kept | join(", ") }})) <> '')
    and ({% for column, name in header.items() %}trim({{ column }}) = {{ name | text }} and {% endfor %}true) is not true
