from tests.servers import POSTGRES_URL

# These start clusters of their own. They belong to the half of the run that is on PostgreSQL.
collect_ignore = [] if POSTGRES_URL else ["postgresql"]
