{#
What is left of an id, a code or a level without the things that other programs change: letter case, spaces, quotes,
separators of thousands, a plus sign or zeros before its number and zeros that end a fraction. Two texts with one
outline are never taken for each other. They are only a reason to refuse.
#}
{% macro outline(value) %}
{% set bare = "translate(regexp_replace(lower(" ~ value ~ "), '^[+]', ''), " ~ " \t\r\n\u00a0\u202f\u200b\ufeff'\"=," | text ~ ", '')" %}
concat(
    regexp_extract({{ bare }}, '^[^0-9.]*', 0),
    regexp_replace(
        case when {{ bare }} like '%.%' then regexp_replace({{ bare }}, '[.]?0*$', '') else {{ bare }} end, '^[^0-9.]*0*', ''
    )
)
{%- endmacro %}
