"""The mesh of local support neighbourhoods. A word has a lane for each displacement, row by row."""
