-- The rows for which the condition of --test-where is false. No fit or rule is derived from any other.
select * from {{ extract }} where {{ held_out }} = 0
