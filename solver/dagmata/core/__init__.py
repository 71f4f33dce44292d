"""What every layer shares. It knows neither graphs nor trees."""
