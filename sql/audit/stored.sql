-- Numbers that the run stored, or that say what to check.
{% if rows %}
select {% for name, type, _ in columns %}cast({{ name }} as {{ type }}) as {{ name }}{{ ", " if not loop.last }}{% endfor %}

from (values
    ({{ rows | map("join", ", ") | join("),\n    (") }})
) as numbers({{ columns | map("first") | join(", ") }})
{% else %}
select
    {% for name, type, values in columns %}
    unnest(cast({{ ("[%s]" if type == "string" else "'[%s]'") % values | join(", ") }} as {{ type }}[])) as {{ name }}{{ "," if not loop.last }}
    {% endfor %}
{% endif %}
