-- Without an id, each row is a patient, and is given a number.
select *, row_number() over () as row_id from {{ rows }}
