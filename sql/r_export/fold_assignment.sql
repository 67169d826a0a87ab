-- One row per patient: their id and their fold.
select distinct {{ key }}, fold from {{ rows }} order by {{ key }}
