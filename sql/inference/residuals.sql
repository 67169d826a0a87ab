-- One row per interval. r: its weighted risk. residual: its weighted events, less those that the model expects.
select {{ kept | commas }}slot, event, weight, r_0 as r, residual_0 as residual
from {{ expected }}
