-- One row per row of the Parquet files. Each run of files with one schema is read by itself and then cast, so
-- that no part takes another's types. A footer's range leaves NaN out, so without can_have_nan DuckDB would
-- conclude that isnan is always false.
{% for part in parts %}
select
    {% for value in part.columns %}{{ value }} as c{{ loop.index0 }}, {% endfor +%}
    {% for column, pattern in keys.items() %}
    nullif(url_decode(regexp_extract(lsa_duck_file, {{ pattern | text }}, 1)), '__HIVE_DEFAULT_PARTITION__') as {{ column }},
    {% endfor %}
from read_parquet(
    [{{ part.paths | map("text") | join(", ") }}],
    hive_partitioning = false,
    can_have_nan = true
    {{ ", filename = 'lsa_duck_file'" if keys }}
) as part({{ part.stored | join(", ") }})
{{ "union all" if not loop.last }}
{% endfor %}
