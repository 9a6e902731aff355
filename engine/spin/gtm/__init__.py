"""NASA's Generic Transport Model T2, a 5.5% twin-jet airliner, in feet, slugs and seconds."""
