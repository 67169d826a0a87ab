{% import "macros/text.sql" as words %}
-- One row per text column that has any value: how many of its values are written in each way.
select
    place,
    cast(sum(n) as bigint) as known,
    count(*) as different,
    sum(n) filter (where {{ words.is_number("value", "point") }}) as point,
    sum(n) filter (where {{ words.is_number("value", "comma") }}) as comma,
    sum(n) filter (where value like '%.%') as with_point,
    sum(n) filter (where value like '%,%') as with_comma,
    sum(n) filter (where {{ words.matches("value", "0|-?[1-9][0-9]{0,17}") }}) as whole,
    sum(n) filter (where {{ words.matches("value", "0[0-9].*") }}) as padded,
    sum(n) filter (where {{ words.matches("value", words.AMOUNT) }}) as decorated,
    sum(n) filter (where {{ words.is_dated("value") }}) as dated,
    sum(n) filter (where lower(value) = 'f') as letter_f,
    sum(n) filter (where {{ words.flag("value", "digits") }} is not null) as digits,
    sum(n) filter (where {{ words.flag("value", "yes") }} is not null) as yes,
    sum(n) filter (where {{ words.flag("value", "truth") }} is not null) as truth
from {{ values }}
group by place
