//! Finds the card that was asked for. It never guesses: the first of several could be another
//! job's, and a software driver is often all that is left when the real one is broken.

use itertools::Itertools;
use wgpu::{AdapterInfo, Backends, DeviceType, Instance, InstanceDescriptor};

const CAUSES: &str = "likely causes: no Vulkan driver or loader (libvulkan1) is installed, as on a \
    host with only the compute driver; a container lacks `graphics` in NVIDIA_DRIVER_CAPABILITIES; \
    the job was given no card; or the card is a MIG slice or an AMD Instinct, which have no Vulkan";

/// A card that can run the shader. None of its memory is taken yet.
pub(super) struct Connection {
    pub info: AdapterInfo,
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
}

pub(super) fn find(wanted: Option<&str>) -> Result<Connection, String> {
    let instance = Instance::new(InstanceDescriptor::new_without_display_handle());
    let adapters = pollster::block_on(instance.enumerate_adapters(Backends::PRIMARY));
    let adapter =
        &adapters[choose(&Vec::from_iter(adapters.iter().map(|it| it.get_info())), wanted)?];
    let needs = wgpu::DeviceDescriptor {
        required_features: wgpu::Features::IMMEDIATES,
        required_limits: adapter.limits(),
        ..Default::default()
    };
    let info = adapter.get_info();
    let (device, queue) = pollster::block_on(adapter.request_device(&needs)).map_err(|cause| {
        let causes = "its driver is too old or broken, or another job has the card to itself";
        format!("the GPU {} cannot be opened ({cause}); likely causes: {causes}", name(&info))
    })?;
    Ok(Connection { info, device, queue })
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

/// Whether `wanted` is the card's PCI address, or a part of its name.
fn is_called(card: &AdapterInfo, wanted: &str) -> bool {
    let [wanted, name, address] =
        [wanted, &card.name, &card.device_pci_bus_id].map(str::to_lowercase);
    // Tools print the domain of an address with eight digits, with four, or not at all.
    let is_address = wanted.contains(':')
        && !address.is_empty()
        && (address.ends_with(&wanted) || wanted.ends_with(&address));
    // The name of a software driver goes on with versions, which could pass for a card's model.
    let is_name =
        if is_software(card) { name.starts_with(&wanted) } else { name.contains(&wanted) };
    is_address || is_name && !wanted.is_empty()
}

pub(super) fn choose(cards: &[AdapterInfo], wanted: Option<&str>) -> Result<usize, String> {
    let fits = |card| wanted.map_or(!is_software(card), |wanted| is_called(card, wanted));
    // A driver that is installed twice lists its cards twice.
    let is_repeat =
        |&i: &usize| !cards[i].device_pci_bus_id.is_empty() && cards[..i].contains(&cards[i]);
    let fitting = Vec::from_iter(cards.iter().positions(fits).filter(|i| !is_repeat(i)));
    // CUDA numbers its cards, but Vulkan's order may be another, and many names hold a 0 or a 1.
    let is_index =
        |wanted: &str| wanted.split(',').all(|it| it.len() < 3 && it.parse::<u8>().is_ok());
    let list = cards.iter().map(|card| match &*card.device_pci_bus_id {
        _ if is_software(card) => format!("{}, a software driver for tests", card.name),
        "" => card.name.clone(),
        address => format!("{} at {address}", card.name),
    });
    let list = list.pad_using(1, |_| "nothing".to_owned()).join("; ");
    match (&fitting[..], wanted) {
        (_, Some(index)) if is_index(index) => Err(format!(
            "GPUs have no numbers here (found: {list}); choose one with --gpu=ADDRESS or --gpu=NAME"
        )),
        (&[one], _) => Ok(one),
        ([], None) => Err(format!("there is no GPU to use (found: {list}); {CAUSES}")),
        ([], Some(wanted)) => Err(format!("no GPU is called {wanted:?} (found: {list})")),
        _ => Err(format!(
            "several GPUs could be meant ({list}); choose one with --gpu=ADDRESS or --gpu=NAME"
        )),
    }
}
