{% macro cube_above(x, knot) %}
{% set above = "greatest(" ~ x ~ " - " ~ knot | double ~ ", 0e0)" %}
{{ above }} * {{ above }} * {{ above }}
{%- endmacro %}

{#
The column of a restricted cubic spline that starts at `knot`, in Harrell's basis. Past the `last` knot its cubes cancel
to a straight line, which is written as one so that no digits are lost. That term also keeps a missing value missing.
#}
{% macro basis(x, first, knot, before_last, last) %}
{% set held = "least(" ~ x ~ ", " ~ last | double ~ ")" %}
(({{ cube_above(held, knot) }}
 - {{ cube_above(held, before_last) }} * {{ ((last - knot) / (last - before_last)) | double }}
 + ({{ x }} - {{ held }}) * {{ (3 * (last - knot) * (before_last - knot)) | double }})
 / {{ ((last - first) ** 2) | double }})
{%- endmacro %}
