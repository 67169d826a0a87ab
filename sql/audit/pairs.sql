-- How many pairs of a patient and a code the long table has.
select 0 as item, 0 as j, 'entries' as quantity, cast(count(*) as double) as value from {{ entries }}
