-- One row per set of rows that pair among themselves, and octal digit of their time keys, counted from the first key.
select {{ within | commas }}first_key, span, cast(3 * place as integer) as shift
from (
    select *, {{ sql.count_to("cast(floor(log2(span + 1.5e0) / 3) + 1 as integer)", "place") }}
    from (
        select {{ within | commas }}min(time_key) as first_key, max(time_key) - min(time_key) as span
        from {{ rows }}
        {{ "group by " ~ within | join(", ") if within }}
    ) as spans
) as places
