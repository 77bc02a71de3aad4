"""How a controller fares on cars, tires and roads that it was not tuned for."""
