-- One row per row of the Parquet files. Each run of files with one schema is read by itself and then cast, so
-- that no part takes another's types. A footer's range leaves NaN out, so without can_have_nan DuckDB would
-- conclude that isnan is always false.
{% for part in parts %}
select
    {% for name, type in columns.items() %}
    {% set value = "t" ~ part.places[name] if name in part.places else "null" %}
    {{ "cast(" ~ value ~ " as " ~ type ~ ")" if type else value }} as c{{ loop.index0 }},
    {% endfor %}
    {% for key in keys %}
    nullif(url_decode(regexp_extract(lsa_duck_file, {{ key | text }}, 1)), '__HIVE_DEFAULT_PARTITION__') as c{{ (columns | length) + loop.index0 }},
    {% endfor %}
from read_parquet(
    [{{ part.paths | map("text") | join(", ") }}], hive_partitioning = false, can_have_nan = true{{ ", filename = 'lsa_duck_file'" if keys }}
) as part({% for place in range(part.places | length) %}t{{ place }}{{ ", " if not loop.last }}{% endfor %})
{{ "union all" if not loop.last }}
{% endfor %}
