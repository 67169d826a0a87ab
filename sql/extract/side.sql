-- One row per row of the extract on one side of --test-where: 0 for training, and 1 for the hold-out.
select c{{ range(width) | join(", c") }}
from {{ rows }}
where {{ held_out }} = {{ side }}
