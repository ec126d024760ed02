//! Finds the card that was asked for. It never guesses: the first of several could be another
//! job's, and a software driver is often all that is left when the real one is broken.

use itertools::Itertools;
use wgpu::{Adapter, AdapterInfo, Backends, DeviceType, Instance, InstanceDescriptor};

const CAUSES: &str = "likely causes: no Vulkan driver or loader (libvulkan1) is installed, as on a \
    host with only the compute driver; a container lacks `graphics` in NVIDIA_DRIVER_CAPABILITIES; \
    the job was given no card; or the card is a MIG slice or an AMD Instinct, which have no Vulkan";

pub(super) fn find(name: Option<&str>) -> Result<Adapter, String> {
    let instance = Instance::new(InstanceDescriptor::new_without_display_handle());
    let mut adapters = pollster::block_on(instance.enumerate_adapters(Backends::PRIMARY));
    let chosen = choose(&Vec::from_iter(adapters.iter().map(Adapter::get_info)), name)?;
    Ok(adapters.swap_remove(chosen))
}

pub(super) fn is_software(card: &AdapterInfo) -> bool {
    card.device_type == DeviceType::Cpu
}

/// With its driver.
pub(super) fn name(AdapterInfo { name, driver, driver_info, backend, .. }: &AdapterInfo) -> String {
    let driver = format!("{driver} {driver_info}");
    format!(
        "{name}, driver {}",
        Some(driver.trim()).filter(|it| !it.is_empty()).unwrap_or(backend.to_str())
    )
}

/// `wanted` is a PCI address, or a part of a name.
pub(super) fn choose(cards: &[AdapterInfo], wanted: Option<&str>) -> Result<usize, String> {
    let fits = |card: &AdapterInfo| {
        let Some(wanted) = wanted.map(str::to_lowercase) else { return !is_software(card) };
        let address = card.device_pci_bus_id.to_lowercase();
        // Tools print the domain of an address with eight digits, with four, or not at all.
        let is_address = wanted.contains(':')
            && !address.is_empty()
            && (address.ends_with(&wanted) || wanted.ends_with(&address));
        is_address || !wanted.is_empty() && card.name.to_lowercase().contains(&wanted)
    };
    let list = cards.iter().map(|card| match &*card.device_pci_bus_id {
        _ if is_software(card) => format!("{}, a software driver for tests", card.name),
        "" => card.name.clone(),
        address => format!("{} at {address}", card.name),
    });
    let list = list.pad_using(1, |_| "nothing".to_owned()).join("; ");
    match (&Vec::from_iter(cards.iter().positions(fits))[..], wanted) {
        (&[one], _) => Ok(one),
        ([], None) => Err(format!("there is no GPU to use (found: {list}); {CAUSES}")),
        ([], Some(wanted)) => Err(format!("no GPU is called {wanted:?} (found: {list})")),
        _ => Err(format!(
            "several GPUs could be meant ({list}); choose one with --gpu=ADDRESS or --gpu=NAME"
        )),
    }
}
