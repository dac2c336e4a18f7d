"""The mesh of local support neighbourhoods. Inside it a displacement goes by its rank in the order that wins ties."""
