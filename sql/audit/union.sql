-- The rows of several relations of one shape.
select * from {{ relations | join("\nunion all select * from ") }}
