-- One row per horizon.
{% for horizon in horizons %}
select {{ loop.index0 }} as h, {{ horizon | double }} as horizon{{ " union all" if not loop.last }}
{% endfor %}
