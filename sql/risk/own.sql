-- One row per interval of one model's sample, with that model's own columns of weighted.sql.
select
    {{ kept | commas }}slot, tied_{{ m }} as tied, r_{{ m }} as r, u_{{ m }} as u
    {% for j in numerics %}, x{{ j }} as x{{ loop.index0 }}{% endfor +%}
from {{ rows }}
where {{ sample }}
