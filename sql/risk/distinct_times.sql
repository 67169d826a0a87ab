-- One row per distinct exit time, censored or not: where a baseline hazard is tabulated on request.
select distinct stop from {{ rows }}
