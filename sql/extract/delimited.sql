-- One row per row of a delimited file that is not empty, all as text. Nothing is detected: a row of another
-- length is an error.
select {% for place in kept %}t{{ place }} as c{{ loop.index0 }}{{ ", " if not loop.last }}{% endfor %}

from read_csv(
    {{ path | text }},
    columns = { {% for place in range(width) %}'t{{ place }}': 'varchar'{{ ", " if not loop.last }}{% endfor %} },
    delim = {{ separator | text }}, quote = '"', escape = '"', skip = {{ skip }}, header = true,
    compression = '{{ "gzip" if gzipped else "none" }}', auto_detect = false, strict_mode = true, hive_partitioning = false
)
where coalesce({% for place in kept %}t{{ place }}{{ ", " if not loop.last }}{% endfor %}) is not null
