-- One row per interval that reaches a period. A later event counts as censored, so it stays in the risk sets.
-- Those who outlast the period share one slot in each stratum, beyond all the others.
select
    {{ kept | commas }}cast(case when stop <= {{ end | double }} then event else 0 end as tinyint) as event,
    cast(case when stop <= {{ end | double }} then slot else {{ slots }}{{ " + stratum" if stratified }} end as integer) as slot
    {{ ", tied and stop <= %s as tied" % (end | double) if stratified }}
from {{ rows }}
where stop > {{ start | double }}
